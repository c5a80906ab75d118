/*
 * The sampled allocations that have not been freed, each with its token, which is never 0. Every
 * free() looks here, without a lock. Changes need signals blocked.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Linear probing. A table that has been outgrown stays mapped, for those still reading it. */
struct live_table {
	uint64_t mask;
	struct live_slot {
		uint64_t address, token;
	} slots[];
};

extern struct live_blocks {
	_Alignas(64) atomic_uint changes; /* odd during one */
	struct live_table *_Atomic table;
} live_blocks;

/* The slot with this address, or else the empty one where it belongs. */
static inline struct live_slot *live_slot_for(struct live_table *table, uint64_t address)
{
	for (uint64_t i = address * 0x9e3779b97f4a7c15 >> 40;; i++) {
		struct live_slot *slot =
			&table->slots[i & __atomic_load_n(&table->mask, __ATOMIC_RELAXED)];
		uint64_t found = __atomic_load_n(&slot->address, __ATOMIC_RELAXED);
		if (!found || found == address)
			return slot;
	}
}

/* Errs towards yes while the table is changing. */
static inline bool live_blocks_may_hold(uint64_t address)
{
	unsigned changes = atomic_load_explicit(&live_blocks.changes, memory_order_acquire);
	struct live_table *table = atomic_load_explicit(&live_blocks.table, memory_order_acquire);
	if (!table)
		return false;
	bool found = __atomic_load_n(&live_slot_for(table, address)->address, __ATOMIC_RELAXED);
	atomic_thread_fence(memory_order_acquire);
	return found ||
	       atomic_load_explicit(&live_blocks.changes, memory_order_relaxed) != (changes & ~1u);
}

/* Returns false if there is no room. The address must not be in the table. */
bool live_blocks_add(uint64_t address, uint64_t token);

/* Removes a block and returns its token; 0 if it was not there. */
uint64_t live_blocks_take(uint64_t address);

void live_blocks_after_fork(void);
