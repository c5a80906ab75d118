/* What engines write to the log. These take the log's lock, and count what cannot be written. */
#pragma once
#include "capture/unwind/unwind.h"
#include "capture/writer/definitions.h"

struct sample {
	const struct event *event;
	uint64_t time_ns;
	uint64_t weight; /* in periods of the event */
	enum log_activity activity;
	uint64_t cause; /* enum log_cause */
	const uint64_t *values;
	size_t value_count; /* one for each of the event's value names */
};

bool record_sample(struct log_thread *thread, const struct sample *sample,
		   const struct stack *stack);

/* A record of two numbers, such as LOG_FREE or LOG_TOTAL. */
bool record_pair(enum log_kind kind, uint64_t first, uint64_t second);

/* thread is NULL for the watcher. */
void record_unplaced(struct log_thread *thread, uint64_t time_ns, enum log_unplaced cause,
		     uint64_t cpu_ns);

void record_unload(const struct module *module);

void record_lost(enum log_loss cause, uint64_t count);

/* Does the slow work that samples leave behind. Returns whether there was any. */
bool record_chores(uint64_t now_ns);

/* Resets all of sample/ in the child of a fork. */
void record_after_fork(void);
