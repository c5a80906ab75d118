/* The log of our own process, as engines use it. capture/writer describes each call. */
#pragma once
#include "capture/writer/writer.h"
#include "self/own_target.h"
#include "self/title.h"

extern struct log_writer own_log __attribute__((visibility("hidden")));

/* Starts over for a new process, which has no file yet. */
void log_reset(uint16_t flags);

/* Resets what other threads may have held, in the child of a fork. log_reset follows. */
void record_after_fork(void);

/* Enters all modules, saves their names, and loads what walks need, while that is possible. */
void record_prepare(void);

static inline bool record_sample(struct writer_thread *thread, const struct sample *sample,
				 const struct stack *stack)
{
	return writer_sample(&own_log, thread, sample, stack);
}

static inline bool record_pair(enum log_kind kind, uint64_t first, uint64_t second)
{
	return writer_pair(&own_log, kind, first, second);
}

/* The same, followed by the time as LOG_FREE has it. */
bool record_pair_now(enum log_kind kind, uint64_t first, uint64_t second);

static inline void record_unplaced(struct writer_thread *thread, uint64_t time_ns,
				   enum log_unplaced cause, uint64_t cpu_ns)
{
	writer_unplaced(&own_log, thread, time_ns, cause, cpu_ns);
}

static inline void record_unload(const struct module *module)
{
	writer_unload(&own_log, module);
}

static inline void record_lost(enum log_loss cause, uint64_t count)
{
	writer_lost(&own_log, cause, count);
}

static inline bool record_chores(uint64_t now_ns)
{
	title_poll(&own_log, now_ns);
	return writer_save_files(&own_log, now_ns);
}

static inline bool definitions_add_event(struct event *event)
{
	return writer_add_event(&own_log, event);
}

static inline bool log_lock(void)
{
	return writer_lock(&own_log);
}

static inline void log_unlock(void)
{
	writer_unlock(&own_log);
}

/* The rest need that lock. */

static inline long log_open(void)
{
	return writer_open(&own_log);
}

static inline bool log_is_open(void)
{
	return writer_is_open(&own_log);
}

static inline void log_trim(void)
{
	writer_trim(&own_log);
}

static inline void definitions_changed(void)
{
	writer_events_changed(&own_log);
}

static inline void log_add_flags(uint16_t flags)
{
	writer_add_flags(&own_log, flags);
}

static inline void log_set_engine(enum log_engine engine, enum log_engine_reason reason, int error)
{
	writer_set_engine(&own_log, engine, reason, error);
}

static inline void log_set_name(const char name[16])
{
	writer_set_name(&own_log, name);
}

static inline void log_account(uint64_t end_ns, uint64_t cpu_ns, bool was_paused)
{
	writer_account(&own_log, end_ns, cpu_ns, was_paused);
}

static inline void log_set_ending(enum log_state state, uint64_t system_cpu_ns,
				  uint64_t children_cpu_ns)
{
	writer_set_ending(&own_log, state, system_cpu_ns, children_cpu_ns);
}
