/*
 * A source of samples. Its functions run with every signal blocked, on a work stack, and with the
 * lock of the thread that they are given. All but start may be NULL. Engines know nothing of each
 * other but this interface.
 */
#pragma once
#include "engine/threads.h"

struct sample;

enum cpu_need {
	NEEDS_CPU_SAMPLES = 1, /* through on_cpu_sample */
	NEEDS_CPU_EVENT = 2,   /* recorded in place of one of its own */
};

struct engine {
	/* Before any start: what it needs of the CPU engine, whose event it may rename. */
	enum cpu_need (*needs_cpu)(struct event *cpu_event);
	/* Defines its events. Returns whether the settings ask for it; if not, nothing else is
	 * called. */
	bool (*start)(void);

	/* In the thread itself. A thread may be stopped and started again. */
	void (*thread_start)(struct thread *thread);
	/* In the thread itself, for each sample signal: several sources may share one. */
	void (*on_signal)(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
			  uint64_t now_ns);
	/* In any thread: this one has run for ran_ns at thread->stack. */
	void (*on_cpu_sample)(struct thread *thread, const struct sample *sample, uint64_t ran_ns);
	/* Whether a trap or a call of its own has stopped the thread there. */
	bool (*breaks_at)(struct thread *thread, const ucontext_t *context);

	/*
	 * A sample gets the label and name that its thread has when it is written. This is called
	 * in the thread before either changes, without its lock or a mask. If any engine returns
	 * true, thread_flush and before_label follow.
	 */
	bool (*label_changes)(struct thread *thread);
	void (*before_label)(struct thread *thread);

	/* In any thread: writes the samples that are still waiting. */
	void (*thread_flush)(struct thread *thread);
	/* In any thread, after thread_flush: no signal may be raised from now on. */
	void (*thread_stop)(struct thread *thread);

	/* In the thread that has called dlclose. */
	void (*after_unload)(struct thread *thread);
	/* In any thread, when the host has changed `ulimit -i`. */
	void (*after_signal_limit)(struct thread *thread);
	/* In the child, before thread_start: timers, perf mappings and other threads are gone. */
	void (*after_fork)(struct thread *survivor);
	/* Before exit and before exec, which may fail. */
	void (*finish)(void);
};

extern const struct engine cpu_engine, wall_engine, alloc_engine, counters_engine, probes_engine;

/* Defines name(thread), which gives the engine's state there once start has called name_reserve. */
#define ENGINE_STATE(type, name)                                                                   \
	_Static_assert(sizeof(type) <= MOST_STATE_BYTES, "see engine_states");                     \
	static size_t name##_offset;                                                               \
	static void name##_reserve(void)                                                           \
	{                                                                                          \
		name##_offset = threads_reserve_state(sizeof(type));                               \
	}                                                                                          \
	static __typeof__(type) *name(struct thread *thread)                                       \
	{                                                                                          \
		return (void *)(thread->engine_states + name##_offset);                            \
	}

/* Returns whether any engine is wanted. */
bool engines_start(void);

enum cpu_need engines_need_cpu(struct event *cpu_event);
void engines_start_thread(struct thread *thread);
void engines_on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context);
void engines_on_cpu_sample(struct thread *thread, const struct sample *sample, uint64_t ran_ns);
bool engines_break_at(struct thread *thread, const ucontext_t *context);
bool engines_label_changes(struct thread *thread);
void engines_before_label(struct thread *thread);
void engines_flush_thread(struct thread *thread);
void engines_stop_thread(struct thread *thread);
void engines_after_unload(struct thread *thread);
void engines_after_signal_limit(struct thread *thread);
void engines_after_fork(struct thread *survivor);
void engines_finish(void);

/* Stops every thread, for good. */
void engines_stop_all(struct thread *own);

/* Brings the current thread's name up to date, if it may have changed. */
void refresh_thread_name(struct thread *thread, uint64_t now_ns);

/* Says that the host has renamed a thread. */
void note_renaming(void);
