/* Reads a thread's stack, live or from a copy, and never faults. */
#pragma once
#include "capture/target.h"

/* What is known of the stack that a thread started on. Zero it and set top. */
struct stack_bounds {
	uint64_t top;	   /* above the outermost frame of the host's; 0 if unknown */
	uint64_t verified; /* memory from here to top is readable */
	uint64_t floor;	   /* the stack does not reach below this */
};

/* How far up from sp the live stack can be read without a check. */
uint64_t stack_bounds_end(struct stack_bounds *bounds, uint64_t sp);

struct stack_memory {
	struct target *target;
	uint64_t start, size;	    /* the addresses that need no check */
	uint64_t base, shift, mask; /* they lie at base + ((address + shift) & mask) */
	uint64_t top;		    /* as in stack_bounds */
	uint64_t checked_page;
	/* If set, it reads what lies elsewhere. */
	bool (*fetch)(void *source, uint64_t address, void *buffer, size_t size);
	void *source;
	bool is_copy;
	bool follows_call; /* the first pc is a return address */
	bool missed;	   /* the copy lacked what the live stack would have given */
};

/* The stack of the calling thread. */
void stack_memory_in_place(struct stack_memory *memory, struct target *target,
			   struct stack_bounds *bounds, uint64_t sp);

/* That of a thread which is stopped, read from the target word by word. top may be 0. */
void stack_memory_of(struct stack_memory *memory, struct target *target, uint64_t top);

/* The copy of size bytes from sp starts at offset in a ring whose size is a power of two,
 * or 0 for plain memory. */
void stack_memory_in_ring(struct stack_memory *memory, struct target *target, uint64_t top,
			  uint64_t sp, uint64_t size, const void *ring, uint64_t ring_size,
			  uint64_t offset);

bool stack_memory_read_slowly(struct stack_memory *memory, uint64_t address, uint64_t *value);

/* The caller knows that the address is aligned and needs no check. */
static inline uint64_t stack_memory_word(const struct stack_memory *memory, uint64_t address)
{
	return *(const uint64_t *)(memory->base + ((address + memory->shift) & memory->mask));
}

/* Reads only where no check is needed. */
static inline bool stack_memory_read_quickly(const struct stack_memory *memory, uint64_t address,
					     uint64_t *value)
{
	if (__builtin_expect(address - memory->start >= memory->size || address & 7, 0))
		return false;
	*value = stack_memory_word(memory, address);
	return true;
}

static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *value)
{
	return stack_memory_read_quickly(memory, address, value) ||
	       stack_memory_read_slowly(memory, address, value);
}

/* For a search, which may run off the end of a copy without having missed anything. */
static inline bool stack_memory_scan(struct stack_memory *memory, uint64_t address, uint64_t *value)
{
	bool missed = memory->missed, is_read = stack_memory_read(memory, address, value);
	memory->missed = missed;
	return is_read;
}

/* Whether the process can read there now. Remembers the latest page. */
bool stack_memory_can_read(struct stack_memory *memory, uint64_t address);
