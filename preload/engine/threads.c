#include "engine/threads.h"

#include <string.h>
#include <sys/mman.h>

#include "sample/process.h"
#include "sample/sys.h"

enum { WORD_BITS = 64 };

__thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

static _Atomic uint64_t taken[MAX_THREADS / WORD_BITS];
LARGE static struct thread *_Atomic blocks[MAX_THREADS];

static uint64_t bit_of(size_t index)
{
	return 1ull << index % WORD_BITS;
}

static bool claim(size_t *index)
{
	for (size_t word = 0; word < COUNT_OF(taken); word++)
		for (uint64_t free; (free = ~taken[word]);) {
			*index = word * WORD_BITS + __builtin_ctzll(free);
			if (!(atomic_fetch_or(&taken[word], bit_of(*index)) & bit_of(*index)))
				return true;
		}
	return false;
}

static void unclaim(size_t index)
{
	taken[index / WORD_BITS] &= ~bit_of(index);
}

struct thread *threads_take(void)
{
	size_t index, stacks = SIGNAL_STACK_BYTES + WORK_STACK_BYTES;
	if (!claim(&index))
		return NULL;
	if (!blocks[index]) {
		char *memory = map_memory(stacks + sizeof(struct thread));
		if (!memory) {
			unclaim(index);
			return NULL;
		}
		blocks[index] = (struct thread *)(memory + stacks);
	}
	/* A visitor may be holding the lock, to find that the thread has not started. */
	struct thread *thread = blocks[index];
	memset(&thread->started, 0,
	       offsetof(struct thread, stack) - offsetof(struct thread, started));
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
	for (; *index < MAX_THREADS; ++*index) {
		uint64_t word = taken[*index / WORD_BITS];
		if (!word)
			*index |= WORD_BITS - 1;
		else if (word & bit_of(*index) && blocks[*index])
			return blocks[(*index)++];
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
	for (size_t index = 0; index < MAX_THREADS && (blocks[index] || taken[index / WORD_BITS]);
	     index++) {
		if (blocks[index])
			lock_reset(&blocks[index]->lock);
		if (!survivor || blocks[index] != survivor)
			unclaim(index);
	}
}
