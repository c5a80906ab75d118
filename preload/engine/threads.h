/* The recorder's state and stacks for each thread. Blocks are pooled and never unmapped. */
#pragma once
#include <pthread.h>
#include <signal.h>

#include "base/lock.h"
#include "capture/writer/definitions.h"
#include "self/own_target.h"

enum { MAX_THREADS = 1 << 15, ENGINES_WITH_STATE = 3, MOST_STATE_BYTES = 1536 };

/* The signal stack's odd size tells it from any that the host installs. */
enum { SIGNAL_STACK_BYTES = (256 << 10) - 192, WORK_STACK_BYTES = (95 << 10) + 192 };

struct thread {
	struct lock lock; /* held by whoever uses the work stack or the engines' state */
	atomic_bool started;
	bool sampling; /* its engines run */
	bool is_new;   /* its CPU clocks started when we did */
	pthread_t handle;
	void *(*routine)(void *);
	void *argument;
	uint64_t named_ns;  /* when log.name was read */
	unsigned renamings; /* how many there had been in the process by then */
	struct writer_thread log;
	_Atomic uint64_t label_set_ns;	   /* 0 if it has never had one */
	_Atomic uint64_t label_counted_ns; /* see label_time.c */
	struct stack_bounds bounds;
	stack_t host_altstack; /* as the host set it; the kernel has ours */
	_Alignas(8) char engine_states[ENGINES_WITH_STATE * MOST_STATE_BYTES];
	struct stack stack; /* last, because most of it is never touched */
};

/* NULL in threads that we do not know. */
extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* At start-up: room in each thread's engine_states. Returns its offset there. */
size_t threads_reserve_state(size_t size);

/* The CPU clock of any thread of the process; 0 if it has gone. */
uint64_t thread_cpu_ns(uint32_t tid);

/* A block that is zeroed apart from log.id and stack; NULL if there can be no more. */
struct thread *threads_take(void);
void threads_give_back(struct thread *thread);

/* For walking all blocks in use: the first one from *index on, or NULL. Advances *index. */
struct thread *threads_next(size_t *index);

/*
 * Calls visit for each started thread, holding its lock. The caller holds that of own, but others
 * may visit own meanwhile. It waits about a second in all for threads that are stuck.
 */
void threads_visit(struct thread *own, void (*visit)(struct thread *thread));

/* Gives back the pages of the work stack below the caller, who runs on it. */
void threads_trim_work_stack(struct thread *thread);

/* In the child of a fork, frees the blocks of all other threads. */
void threads_keep_only(struct thread *survivor);

/* The work stack ends where the state starts; the signal stack lies below it. */
static inline stack_t thread_signal_stack(struct thread *thread)
{
	return (stack_t){.ss_sp = (char *)thread - WORK_STACK_BYTES - SIGNAL_STACK_BYTES,
			 .ss_size = SIGNAL_STACK_BYTES};
}

static inline bool thread_works_at(const struct thread *thread, uint64_t sp)
{
	return (uint64_t)thread - sp <= WORK_STACK_BYTES;
}
