/* The engine for allocated bytes. It has no signal: the allocator's hooks call it. */
#pragma once
#include <stddef.h>

#include "engine/alloc/byte_sampler.h"

extern __thread struct byte_sampler alloc_sampler __attribute__((tls_model("initial-exec")));

bool alloc_is_wanted(void);

/* These two come before the engines start. The reason must stay in place. */
void alloc_set_unavailable(const char *reason);

/* Names code, such as operator new, that only passes requests on: its callers are charged. */
void alloc_add_wrapper(uint64_t runtime_addr, uint64_t size);

/* For an allocation that alloc_sampler did not pass: the bytes that it stands for, or 0. */
uint64_t alloc_weigh(size_t size);

struct alloc_caller {
	void *return_addr, *sp, *fp;
};

/* The caller of the current function, which must not be inlined. */
#define ALLOC_CALLER()                                                                             \
	((struct alloc_caller){__builtin_return_address(0), __builtin_dwarf_cfa(),                 \
			       *(void **)__builtin_frame_address(0)})

/* Samples a new block. */
void alloc_record(void *block, uint64_t bytes, struct alloc_caller caller);

/* Comes before the block is freed, because another thread may get its address at once. */
void alloc_release(void *block);

/* The same in two steps, for a call that may fail. Returns what alloc_settle needs; may be 0. */
uint64_t alloc_detach(void *block);
void alloc_settle(void *block, uint64_t token, bool was_freed);
