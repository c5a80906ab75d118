/*
 * A source of samples. Its functions run with every signal blocked, on a work stack, and with the
 * lock of the thread that they are given. All but start may be NULL.
 */
#pragma once
#include "engine/threads.h"

struct engine {
	/* Defines its events. Returns whether the settings ask for it; if not, nothing else is
	 * called. */
	bool (*start)(void);

	/* In the thread itself. A thread may be stopped and started again. */
	void (*thread_start)(struct thread *thread);
	/* Before any on_signal: whether an event of its own has raised one since the last. */
	bool (*claims_signal)(struct thread *thread);
	/* In the thread itself, for each sample signal: several sources may share one. */
	void (*on_signal)(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
			  uint64_t now_ns);

	/* In any thread: writes the samples that are still waiting. */
	void (*thread_flush)(struct thread *thread);
	/* In any thread, after thread_flush: no signal may be raised from now on. */
	void (*thread_stop)(struct thread *thread);

	/* In the thread that has called dlclose. */
	void (*after_unload)(struct thread *thread);
	/* In the child, before thread_start: timers, perf mappings and other threads are gone. */
	void (*after_fork)(struct thread *survivor);
	/* Before exit and before exec, which may fail. */
	void (*finish)(void);
};

extern const struct engine cpu_engine, wall_engine;
extern const struct engine alloc_engine;

/* Returns whether any engine is wanted. */
bool engines_start(void);

void engines_start_thread(struct thread *thread);
void engines_on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context);
void engines_flush_thread(struct thread *thread);
void engines_stop_thread(struct thread *thread);
void engines_after_unload(struct thread *thread);
void engines_after_fork(struct thread *survivor);
void engines_finish(void);

/* Stops every thread, for good. */
void engines_stop_all(struct thread *own);

/* Brings the current thread's name up to date, at most every few milliseconds. */
void refresh_thread_name(struct thread *thread, uint64_t now_ns);
