/* What is known of one JVM, and how one walk reads its memory. */
#pragma once
#include <stdatomic.h>

#include "base/sys.h"
#include "capture/runtimes/functions.h"
#include "capture/runtimes/hotspot/vm_structs.h"
#include "capture/unwind/stack_memory.h"

enum { MOST_CODE_HEAPS = 4, SCOPE_CACHE_ENTRIES = 1 << 14, CHECKED_PAGES = 64 };

/* The JVM reserves a code heap once, and never takes back what it has committed of it. */
struct code_heap {
	uint64_t start, size;
	_Atomic uint64_t committed; /* as of the latest look */
	uint64_t high_at;	    /* where the JVM keeps the end of that part */
	uint64_t segment_map;
	uint32_t segment_shift;
};

/* A word of a torn entry spoils its check, so that it needs no lock. */
struct cached_scope {
	_Atomic uint64_t check, function, line_and_caller;
};

enum jvm_state { JVM_UNREAD, JVM_BEING_READ, JVM_KNOWN, JVM_UNKNOWN };

struct hotspot {
	_Atomic enum jvm_state state;
	struct vm_tables tables;

	/* These hold once the JVM is known. */
	uint32_t version;
	struct vm_structs vm;
	uint64_t interpreter;
	uint64_t interpreter_size_at; /* the JVM trims it while starting */
	uint64_t call_stub_return;    /* what Java's outermost frame returns to */
	struct code_heap heaps[MOST_CODE_HEAPS];
	/* In our own process, where the JVM never frees them. NULL if they are of no use. */
	const volatile uint32_t *collection_count;
	const volatile bool *can_redefine;

	struct cached_scope scopes[SCOPE_CACHE_ENTRIES];
};

/* A read that fails gives zeros, so a chain of pointers needs checking only at its end. */
struct jvm_reader {
	struct target *target;
	struct hotspot *jvm;
	const struct vm_structs *vm;
	struct function_table *functions;
	struct stack_memory *stack;
	uint64_t interpreter_size;
	uint64_t epoch;	   /* while it lasts, no class that has run in it is freed; 0 if unknown */
	bool can_redefine; /* methods may be freed all the same; always so from JDK 23 on */
	/* In our own process, the kernel is asked about each page once in a walk. */
	bool reads_directly;
	uint64_t checked_pages[CHECKED_PAGES];
};

bool jvm_read_slowly(struct jvm_reader *reader, uint64_t address, void *buffer, size_t size);

static inline uint64_t *checked_page_for(struct jvm_reader *reader, uint64_t address)
{
	return &reader->checked_pages[address / SMALL_PAGE % CHECKED_PAGES];
}

static inline bool jvm_read(struct jvm_reader *reader, uint64_t address, void *buffer, size_t size)
{
	/* An entry is the last address of its page, and so is never 0. */
	uint64_t last = *checked_page_for(reader, address);
	if (last != (address | (SMALL_PAGE - 1)) || size > last - address + 1)
		return jvm_read_slowly(reader, address, buffer, size);
	__builtin_memcpy(buffer, (const void *)address, size);
	return true;
}

#define DEFINE_JVM_NUMBER(name, type)                                                              \
	static inline type name(struct jvm_reader *reader, uint64_t address)                       \
	{                                                                                          \
		type value;                                                                        \
		jvm_read(reader, address, &value, sizeof value);                                   \
		return value;                                                                      \
	}

DEFINE_JVM_NUMBER(jvm_u8, uint8_t)
DEFINE_JVM_NUMBER(jvm_u16, uint16_t)
DEFINE_JVM_NUMBER(jvm_int, int32_t)
DEFINE_JVM_NUMBER(jvm_word, uint64_t)

/* A word of the thread's stack, by its index from base. */
static inline uint64_t stack_slot(struct jvm_reader *reader, uint64_t base, int64_t index)
{
	uint64_t word;
	return stack_memory_read(reader->stack, base + 8 * index, &word) ? word : 0;
}

/* A string of the JVM's C++, cut to fit. */
void jvm_text(struct jvm_reader *reader, uint64_t address, char *text, size_t size);

/* Reads a number in the UNSIGNED5 code of debug information, and advances *address past it. */
uint32_t jvm_packed_number(struct jvm_reader *reader, uint64_t *address);

/* The heap whose reserved range holds the address, or NULL. */
static inline struct code_heap *code_heap_at(struct hotspot *jvm, uint64_t address)
{
	for (struct code_heap *heap = jvm->heaps; heap < jvm->heaps + MOST_CODE_HEAPS; heap++)
		if (address - heap->start < heap->size)
			return heap;
	return NULL;
}

static inline bool is_in_interpreter(const struct jvm_reader *reader, uint64_t pc)
{
	return pc - reader->jvm->interpreter < reader->interpreter_size;
}
