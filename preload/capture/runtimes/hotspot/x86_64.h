/* What x86_64_*.c share. */
#pragma once
#include "capture/runtimes/hotspot/machine.h"

enum { PUSH_RBP = 0x55, POP_RBP = 0x5d, RET = 0xc3 };

#define MOV_RBP_RSP "\x48\x8b\xec"
#define STARTS_WITH(code, bytes) (!__builtin_memcmp(code, bytes, sizeof(bytes) - 1))

static inline void add_frameless(struct callers *callers, struct jvm_reader *reader,
				 const struct registers *at, int pushed_words)
{
	callers_add(callers, stack_slot(reader, at->sp, pushed_words),
		    at->sp + 8 * (uint64_t)pushed_words + 8, at->fp);
}
