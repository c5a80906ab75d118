/*
 * The account of one thread's wall time. Clocks give the totals: what is neither CPU time nor
 * waiting for a CPU was blocked. Observations only decide which stack gets it.
 */
#pragma once
#include "engine/threads.h"

struct sample;

extern struct event wall_event;

/* A thread at one moment. */
struct observation {
	uint64_t time_ns, cpu_ns;
	uint64_t delay_ns;	   /* the scheduler's total; 0 if it was not read */
	const struct stack *stack; /* NULL unless it was found blocked */
	uint64_t cause;		   /* enum log_cause */
	uint64_t futex;		   /* as in struct sample */
	bool is_unwatched;	   /* anything may have happened since the previous one */
	bool is_interim; /* made between two of the watcher's, which know the scheduler's total */
};

struct switches {
	long voluntary, forced;
	uint64_t off_cpu_ns; /* from no particular origin */
};

struct account {
	struct lock lock; /* not the thread's: its handler must never find that one taken by us */
	atomic_bool is_open;
	struct thread *thread; /* never cleared: the watcher follows it without the lock */
	int tid;
	bool is_counted; /* in open_accounts, which leaves unhooked threads out */

	/* The thread itself changes these without the lock. */
	struct switches switches;
	uint64_t signalled_cpu_ns; /* at its latest signal; 0 unless a mutex was contended */
	bool has_run;		   /* so thread.stack is that of a sample */
	atomic_int woken_percent;  /* of its recent waits for a CPU; the rest followed preemption */
	_Atomic int64_t preempted_ns; /* in all */
	_Atomic int64_t unsampled_ns; /* CPU time that no sample has */
	_Atomic uint64_t queued_ns;   /* waiting for a CPU, to go with the next running stack */
	_Atomic uint64_t woken_ns;    /* likewise, to go with the next wait */

	uint64_t start_ns;
	uint64_t seen_ns, window_ns, cpu_ns; /* the clocks at the latest observation */
	uint64_t first_delay_ns, delay_ns;
	uint64_t idle_since_ns; /* it has hardly run or moved since */
	uint64_t next_name_ns;
	int64_t unplaced_ns; /* blocked between observations */

	atomic_bool is_waiting;
	uint64_t cause, futex;
	uint64_t waited_ns, unwritten_ns;
	struct stack stack; /* last, because most of it is never touched */
};

extern atomic_size_t account_count, open_accounts;

/* By the thread's log id, which is below account_count. NULL unless it is open. */
struct account *account_at(size_t id);

static inline struct account *account_of(const struct thread *thread)
{
	return account_at(thread->log.id);
}

bool account_open(struct thread *thread);
void account_close(struct account *account);
void accounts_after_fork(void);

/* cpu_ns is 0 if the thread has gone. */
struct observation account_read_clocks(const struct account *account);

/* In the thread's engines, without the lock. */
void account_write_running(struct account *account, const struct sample *sample, uint64_t ran_ns);

/* The rest need the lock. This one accounts for the time since the previous observation. */
void account_observe(struct account *account, const struct observation *observation);

/* As a label ends, writes its wait for a CPU with the latest stack instead of the next. */
void account_write_queued(struct account *account);

/* Writes the wait in progress, as far as it has come. */
void account_write_wait(struct account *account);

/* Writes blocked time that has found no stack, apart from kept_ns. */
void account_write_unplaced(struct account *account, int64_t kept_ns);

/* Writes all that has not been written. */
void account_write_all(struct account *account);

/* Why waits have no stack at present, for the event's note; NULL if they should have one. */
extern const char *_Atomic wall_obstacle;

/* The stack of time that was spent who knows where. */
extern const struct stack *const unknown_stack;
