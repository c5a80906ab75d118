#include "engine/threads.h"

#include <string.h>
#include <sys/mman.h>

#include "base/sys.h"
#include "self/process.h"

enum { GROUP_SIZE = 64 };

__thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* Most processes need only the first, which shares its page with other variables. */
static struct group {
	_Atomic uint64_t taken;
	struct thread *_Atomic blocks[GROUP_SIZE];
} first_group;
LARGE static struct group further_groups[MAX_THREADS / GROUP_SIZE - 1];
static atomic_size_t index_limit; /* none from here on was ever taken */

static size_t state_bytes;

size_t threads_reserve_state(size_t size)
{
	state_bytes += round_up(size, 8);
	return state_bytes - round_up(size, 8);
}

uint64_t thread_cpu_ns(uint32_t tid)
{
	enum { THREADS_SCHEDULER_CLOCK = 6 };
	return clock_ns(~tid << 3 | THREADS_SCHEDULER_CLOCK);
}

static struct group *group_of(size_t index)
{
	return index < GROUP_SIZE ? &first_group : &further_groups[index / GROUP_SIZE - 1];
}

static struct thread *_Atomic *block_at(size_t index)
{
	return &group_of(index)->blocks[index % GROUP_SIZE];
}

static uint64_t bit_of(size_t index)
{
	return 1ull << index % GROUP_SIZE;
}

static bool claim(size_t *index)
{
	for (size_t first = 0; first < MAX_THREADS; first += GROUP_SIZE) {
		_Atomic uint64_t *taken = &group_of(first)->taken;
		for (uint64_t free; (free = ~*taken);) {
			*index = first + __builtin_ctzll(free);
			size_t limit = index_limit;
			while (limit <= *index &&
			       !atomic_compare_exchange_weak(&index_limit, &limit, *index + 1)) {
			}
			if (!(atomic_fetch_or(taken, bit_of(*index)) & bit_of(*index)))
				return true;
		}
	}
	return false;
}

static void unclaim(size_t index)
{
	group_of(index)->taken &= ~bit_of(index);
}

struct thread *threads_take(void)
{
	size_t index, stacks = SIGNAL_STACK_BYTES + WORK_STACK_BYTES;
	if (!claim(&index))
		return NULL;
	if (!*block_at(index)) {
		char *memory = map_memory(stacks + sizeof(struct thread));
		if (!memory) {
			unclaim(index);
			return NULL;
		}
		*block_at(index) = (struct thread *)(memory + stacks);
	}
	/* A visitor may be holding the lock, to find that the thread has not started. */
	struct thread *thread = *block_at(index);
	memset(&thread->started, 0, thread->engine_states + state_bytes - (char *)&thread->started);
	thread->log.id = index;
	return thread;
}

void threads_give_back(struct thread *thread)
{
	thread->started = false;
	unclaim(thread->log.id);
}

struct thread *threads_next(size_t *index)
{
	for (; *index < index_limit; ++*index) {
		uint64_t taken = group_of(*index)->taken;
		if (!taken)
			*index |= GROUP_SIZE - 1;
		else if (taken & bit_of(*index) && *block_at(*index))
			return *block_at((*index)++);
	}
	return NULL;
}

/* The other thread may be a visitor too, as when many exit at once: never wait holding a lock. */
static bool visit_when_free(struct thread *own, struct thread *thread,
			    void (*visit)(struct thread *thread))
{
	lock_release(&own->lock);
	bool locked = lock_wait(&thread->lock);
	if (locked && thread->started)
		visit(thread);
	if (locked)
		lock_release(&thread->lock);
	while (!lock_wait(&own->lock)) {
	}
	return locked;
}

void threads_visit(struct thread *own, void (*visit)(struct thread *thread))
{
	int patience = 10;
	struct thread *thread;
	for (size_t index = 0; (thread = threads_next(&index));) {
		if (thread != own && !lock_try(&thread->lock)) {
			if (patience)
				patience -= !visit_when_free(own, thread, visit);
			continue;
		}
		if (thread->started)
			visit(thread);
		if (thread != own)
			lock_release(&thread->lock);
	}
}

void threads_trim_work_stack(struct thread *thread)
{
	enum { OWN_CALLS_BYTES = 2048 };
	uint64_t start = (uint64_t)thread - WORK_STACK_BYTES;
	uint64_t end =
		((uint64_t)__builtin_frame_address(0) - OWN_CALLS_BYTES) & -process.page_size;
	if (end > start)
		sys(SYS_madvise, start, end - start, MADV_DONTNEED);
}

void threads_keep_only(struct thread *survivor)
{
	/* Reading is cheaper than writing here: each page that we change has to be copied. */
	for (size_t index = 0; index < index_limit; index++) {
		struct thread *thread = *block_at(index);
		if (thread)
			lock_reset(&thread->lock);
		if (!survivor || thread != survivor)
			unclaim(index);
	}
}
