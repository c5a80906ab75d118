/* A record that has yet to be written, with all that its definitions take. */
#pragma once
#include "abi/tick_evidence.h"
#include "capture/writer/definitions.h"

struct sample {
	const struct event *event;
	uint64_t time_ns;
	uint64_t weight; /* in periods of the event; for a tick, in microseconds */
	enum log_activity activity;
	uint64_t cause; /* enum log_cause */
	uint64_t futex; /* the runtime_addr that it waits on; else 0 */
	const uint64_t *values;
	size_t value_count; /* one for each of the event's value names */
	struct tick_evidence tick;
};

struct entry {
	enum log_kind kind;
	struct writer_thread *thread; /* may be NULL in a record without a stack */
	struct sample sample;	      /* without a stack, its values are the record's body */
	const uint64_t *frames;	      /* as in struct stack; NULL for no stack */
	size_t depth;
	bool is_complete, is_inferred;
};

/* Rotates the log if need be. Needs the log's lock. On failure, segment.failure gives the cause. */
bool entry_write(struct log_writer *writer, const struct entry *entry);
