#include "capture/writer/pool.h"

#include <string.h>
#include <sys/mman.h>

#include "abi/log_pool.h"
#include "base/sys.h"
#include "capture/writer/log_file.h"

enum { POOL_BYTES = 64 << 20 };

/* Other processes write to it, so nothing that is read from it may be trusted. */
static struct log_pool *shared(const struct log_writer *pool)
{
	return (struct log_pool *)pool->file.bytes;
}

static void forget(struct log_writer *writer, struct log_writer *pool)
{
	writer->pool = (struct pool_use){0};
	log_file_unmap(pool);
	unmap_memory(pool, sizeof *pool);
}

/* Its CPU time is all that the pool's own header has to tell. */
static void describe(struct log_header *header)
{
	header->flags = LOG_FLAG_POOL | LOG_FLAG_FORKED;
	header->parent_pid = header->pid;
	header->pid = 0;
	header->state = LOG_RUNNING;
	header->segment_count = 1;
	header->segment_size = sizeof(struct log_pool){0}.empty_segment;
	header->cpu_at_start_ns = header->cpu_begin_ns = header->cpu_end_ns = 0;
	header->cpu_paused_ns = header->system_cpu_ns = header->children_cpu_ns = 0;
	header->disk_errno = EXFULL;
	header->is_locked = false;
	memset(header->lost, 0, sizeof header->lost);
}

static bool lay_out(struct log_writer *pool)
{
	log_file_reserve(pool, MIN(POOL_BYTES, sizeof(struct log_pool) + pool->settings->max_size));
	if (log_file_reach(pool, sizeof(struct log_pool), sizeof(struct log_pool)) < 0 ||
	    !log_file_touch(pool, 0))
		return false;
	shared(pool)->used_pages = sizeof(struct log_pool) / POOL_PAGE;
	return !sys(SYS_madvise, pool->file.bytes, pool->file.mapped, MADV_DOFORK);
}

void pool_provide(struct log_writer *writer)
{
	if (writer->pool.is_own || writer->file.slot)
		return;
	struct log_writer *pool = map_memory(sizeof *pool);
	if (!pool)
		return;
	pool->target = writer->target;
	pool->settings = writer->settings;
	pool->folder = writer->folder;
	pool->header = writer->header;
	describe(&pool->header);
	/* In a jail, the folder's path would lead to some other place. */
	if (log_file_is_in_reach(writer) && !log_file_create(pool) && lay_out(pool)) {
		if (writer->pool.log)
			forget(writer, writer->pool.log);
		writer->pool = (struct pool_use){pool, .is_own = true};
		return;
	}
	if (pool->file.bytes)
		log_file_remove(pool);
	log_file_unmap(pool);
	unmap_memory(pool, sizeof *pool);
}

void pool_withdraw(struct log_writer *writer)
{
	struct log_writer *pool = writer->pool.log;
	if (writer->pool.is_own && log_file_touch(pool, 0) && !shared(pool)->slot_count &&
	    log_file_remove(pool))
		forget(writer, pool);
}

void pool_after_fork(struct log_writer *writer)
{
	writer->pool = (struct pool_use){.log = writer->pool.is_moving ? NULL : writer->pool.log};
}

/* The mapping may move, and a child that another thread forks meanwhile would not know where. */
static long map_up_to(struct log_writer *writer, uint64_t end)
{
	struct log_writer *pool = writer->pool.log;
	uint8_t *before = pool->file.bytes;
	if (end <= pool->file.mapped)
		return 0;
	writer->pool.is_moving = true;
	long error = log_file_reach(pool, end, pool->file.size);
	if (writer->file.slot)
		writer->file.bytes = pool->file.bytes + (writer->file.bytes - before);
	writer->pool.is_moving = false;
	return error;
}

void pool_map_ahead(struct log_writer *writer)
{
	struct log_writer *pool = writer->pool.log;
	if (pool && log_file_touch(pool, 0))
		map_up_to(writer, MIN((uint64_t)shared(pool)->used_pages * POOL_PAGE + MAPPED_AHEAD,
				      pool->file.size));
}

/* Makes slot that large: in place if it is the last one, or else in a new place. */
static long take_pages(struct log_writer *writer, struct pool_slot *slot, uint32_t size)
{
	struct log_writer *pool = writer->pool.log;
	uint32_t used = __atomic_load_n(&shared(pool)->used_pages, __ATOMIC_RELAXED), start;
	do {
		start = slot->size && slot->start + slot->size == used ? slot->start : used;
		uint64_t end = ((uint64_t)start + size) * POOL_PAGE;
		long error = end > pool->file.size ? -EXFULL : map_up_to(writer, end);
		if (error)
			return error;
	} while (!__atomic_compare_exchange_n(&shared(pool)->used_pages, &used, start + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	*slot = (struct pool_slot){start, size};
	return 0;
}

static bool copy_to(struct log_writer *pool, uint64_t offset, const void *from, size_t size)
{
	for (size_t done = 0; done < size; done += POOL_PAGE) {
		if (!log_file_touch(pool, offset + done))
			return false;
		memcpy(pool->file.bytes + offset + done, (const uint8_t *)from + done,
		       MIN(size - done, POOL_PAGE));
	}
	return true;
}

/* Moves the log, or starts it, in a slot of that many pages. */
static long settle_in(struct log_writer *writer, uint32_t number, uint32_t pages)
{
	struct log_writer *pool = writer->pool.log;
	struct mapped_log *log = &writer->file;
	uint64_t old = log->slot ? log->bytes - pool->file.bytes : 0;
	struct pool_slot slot = {old / POOL_PAGE, log->size / POOL_PAGE};
	if (!log_file_touch(pool, 0) ||
	    !log_file_touch(pool, offsetof(struct log_pool, slots) + (number - 1) * sizeof slot))
		return -ENOSPC;
	long error = take_pages(writer, &slot, pages);
	if (error)
		return error;
	uint64_t offset = (uint64_t)slot.start * POOL_PAGE;
	const void *content = log->slot ? (void *)(pool->file.bytes + old) : &writer->header;
	size_t size = log->slot ? log->size : sizeof writer->header;
	if (offset != old &&
	    !(range_is_readable(content, size) && copy_to(pool, offset, content, size)))
		return -ENOSPC;
	__atomic_store(&shared(pool)->slots[number - 1], &slot, __ATOMIC_RELEASE);
	log_file_release(pool, old, offset + log->size);
	log->bytes = pool->file.bytes + offset;
	log->mapped = log->size = (uint64_t)pages * POOL_PAGE;
	log->slot = number;
	return 0;
}

long pool_join(struct log_writer *writer)
{
	struct log_writer *pool = writer->pool.log;
	if (!log_file_touch(pool, 0))
		return -ENOSPC;
	/* Without /proc. A browser's renderers are each process 1 of a namespace of their own. */
	if (!writer->header.pid_namespace)
		writer->header.pid_namespace = writer->target->identity.random | 1ull << 63;
	uint32_t index = __atomic_fetch_add(&shared(pool)->slot_count, 1, __ATOMIC_RELAXED);
	writer->pool.is_left_out = index >= POOL_SLOTS || settle_in(writer, index + 1, 1) < 0;
	return writer->pool.is_left_out ? -EXFULL : 0;
}

long pool_reach(struct log_writer *writer, uint64_t end)
{
	uint64_t pages = writer->file.size / POOL_PAGE;
	if (end <= writer->file.size)
		return 0;
	while (pages * POOL_PAGE < end && pages * POOL_PAGE < POOL_BYTES)
		pages *= 2;
	return settle_in(writer, writer->file.slot, pages);
}

static void add_news(uint64_t *sum, uint64_t *told, uint64_t value)
{
	__atomic_fetch_add(sum, value - *told, __ATOMIC_RELAXED);
	*told = value;
}

void pool_add_totals(struct log_writer *writer)
{
	const struct log_header *own = &writer->header;
	if (!log_file_touch(writer->pool.log, 0))
		return;
	struct log_header *sums = &shared(writer->pool.log)->header;
	add_news(&sums->cpu_end_ns, &writer->pool.told_cpu_ns,
		 own->cpu_end_ns - own->cpu_begin_ns - own->cpu_paused_ns);
	add_news(&sums->lost[LOG_LOST_DISK], &writer->pool.told_lost, own->lost[LOG_LOST_DISK]);
	sums->end_ns = MAX(sums->end_ns, own->end_ns);
}
