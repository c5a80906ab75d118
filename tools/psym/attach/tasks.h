/* The processes and threads that are being recorded. */
#pragma once
#include <sys/queue.h>

#include "psym/attach/target/image.h"
#include "psym/attach/time_account.h"
#include "psym/attach/varied_periods.h"

struct sample_source {
	int cpu;
	uint64_t event;
};

struct traced_thread {
	pid_t tid; /* first, as the key of the table */
	struct traced_process *process;
	LIST_ENTRY(traced_thread) siblings;
	struct image_thread logged;
	VECTOR(struct sample_source) sources;

	struct time_account account;
	uint64_t clock_base_ns;	    /* its CPU clock when its recording began */
	uint64_t read_clock_ns;	    /* that clock, as last read */
	uint64_t settled_time_ns;   /* when the account was last settled */
	uint64_t throttled_time_ns; /* when the kernel last held its samples back */
	unsigned failed_reads;	    /* of its clock, in a row */

	/* For young_threads.h */
	uint64_t varied_id;   /* of the latest varied event that it got or inherited, or 0 */
	pid_t started_by;     /* 0 if it was running already */
	uint64_t credited_ns; /* its CPU time when a child last ended young, and a credit on top */
	struct period_draws child_draws;
	bool refuses_events;
};

struct traced_process {
	pid_t pid; /* first, as the key of the table */
	pid_t parent;
	LIST_ENTRY(traced_process) others;
	LIST_HEAD(, traced_thread) threads;
	struct image *image;   /* NULL if it records itself, or until it maps its program */
	uint64_t exec_time_ns; /* set until then */
	int root_fd, pid_fd;
	bool has_forked, was_recorded;
	uint64_t cpu_ns;       /* its CPU clock, as far as its threads have told it */
	uint64_t read_cpu_ns;  /* that clock, as last read */
	int64_t leftover_ns;   /* what its ended threads used beyond what they were charged */
	uint64_t exit_time_ns; /* of its latest thread to end */
};

struct tasks {
	LIST_HEAD(, traced_process) processes;
	void *process_tree, *thread_tree;
	size_t thread_count;
};

/* NULL if there is none. */
struct traced_process *tasks_find_process(const struct tasks *tasks, pid_t pid);
struct traced_thread *tasks_find_thread(const struct tasks *tasks, pid_t tid);

/* The id must be new. A process that has gone is taken to have had its parent's root folder. */
struct traced_process *tasks_add_process(struct tasks *tasks, pid_t pid, pid_t parent);
struct traced_thread *tasks_add_thread(struct tasks *tasks, struct traced_process *process,
				       pid_t tid, const char *name, uint64_t time_ns);

/* Looks at the process's root folder again. */
void tasks_update_root(struct traced_process *process);

void tasks_change_tid(struct tasks *tasks, struct traced_thread *thread, pid_t tid);

void tasks_remove_thread(struct tasks *tasks, struct traced_thread *thread);

/* It must have neither threads nor an image. */
void tasks_remove_process(struct tasks *tasks, struct traced_process *process);

/*
 * A thread that starts while we attach may inherit events and be given more. On each processor, the
 * first to sample it is the one that counts.
 */
bool thread_takes_source(struct traced_thread *thread, int cpu, uint64_t event);

/* As LIST_FOREACH, but the body may remove the item. */
#define FOR_EACH_IN(item, list, link)                                                              \
	for (__typeof__(LIST_FIRST(list)) item = LIST_FIRST(list), item##_next;                    \
	     item && (item##_next = LIST_NEXT(item, link), true); item = item##_next)
