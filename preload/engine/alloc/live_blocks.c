#include "engine/alloc/live_blocks.h"

#include <sys/mman.h>

#include "base/lock.h"
#include "base/sys.h"

/* Most addresses should meet an empty slot at once, so a table is sparse until it cannot grow. */
enum { FIRST_SLOTS = 1 << 10, MOST_SLOTS = 1 << 21, SLOTS_PER_BLOCK = 8, FULL_SLOTS_PER_BLOCK = 2 };

struct live_blocks live_blocks;

static struct lock lock;
static uint64_t count;

static uint64_t slot_count(const struct live_table *table)
{
	return table ? table->mask + 1 : 0;
}

static size_t table_bytes(uint64_t slots)
{
	return sizeof(struct live_table) + slots * sizeof(struct live_slot);
}

static void retire(struct live_table *table)
{
	if (table)
		sys(SYS_madvise, table, table_bytes(slot_count(table)), MADV_DONTNEED);
}

static void grow(void)
{
	struct live_table *old = live_blocks.table;
	uint64_t slots = MAX(2 * slot_count(old), FIRST_SLOTS);
	struct live_table *table = map_memory(table_bytes(slots));
	if (!table)
		return;
	table->mask = slots - 1;
	for (uint64_t i = 0; i < slot_count(old); i++)
		if (old->slots[i].address)
			*live_slot_for(table, old->slots[i].address) = old->slots[i];
	live_blocks.table = table;
	live_blocks.changes += 2;
	retire(old);
}

bool live_blocks_add(uint64_t address, uint64_t token)
{
	if (!lock_wait(&lock))
		return false;
	uint64_t slots = slot_count(live_blocks.table);
	if (count >= slots / SLOTS_PER_BLOCK && slots < MOST_SLOTS)
		grow();
	bool has_room = count < slot_count(live_blocks.table) / FULL_SLOTS_PER_BLOCK;
	if (has_room) {
		*live_slot_for(live_blocks.table, address) = (struct live_slot){address, token};
		count++;
	}
	lock_release(&lock);
	return has_room;
}

/* The blocks that follow may have been pushed past this one, so each is placed anew. */
static void empty_slot(struct live_table *table, struct live_slot *slot)
{
	live_blocks.changes++;
	atomic_thread_fence(memory_order_release);
	slot->address = 0;
	for (uint64_t i = slot - table->slots + 1; table->slots[i &= table->mask].address; i++) {
		struct live_slot moved = table->slots[i];
		table->slots[i].address = 0;
		*live_slot_for(table, moved.address) = moved;
	}
	live_blocks.changes++;
	count--;
}

uint64_t live_blocks_take(uint64_t address)
{
	if (!live_blocks_may_hold(address) || !lock_wait(&lock))
		return 0;
	struct live_slot *slot = live_slot_for(live_blocks.table, address);
	uint64_t token = slot->address ? slot->token : 0;
	if (token)
		empty_slot(live_blocks.table, slot);
	lock_release(&lock);
	return token;
}

void live_blocks_after_fork(void)
{
	lock_reset(&lock);
	retire(atomic_exchange(&live_blocks.table, NULL));
	live_blocks.changes = count = 0;
}
