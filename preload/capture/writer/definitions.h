/* The records that samples refer to, written once per segment. All need the log's lock. */
#pragma once
#include "capture/writer/label.h"
#include "capture/writer/log_writer.h"

/* What an engine samples. It must stay in place; the strings are short. */
struct event {
	const char *name;
	enum log_unit unit;
	uint64_t period;
	enum log_event_status status;
	const char *note;	 /* may be NULL */
	const char *value_names; /* each ends in NUL; may be NULL */
	size_t value_names_size;
	uint32_t id; /* set by writer_add_event */
};

/* A thread as the log knows it. */
struct writer_thread {
	uint32_t id, tid;
	char name[16];
	struct label given_label;
	char label[LABEL_BYTES]; /* as in its latest record */
	uint32_t epoch;		 /* of its latest record; set it to 0 after a change */
	uint64_t time_us;
};

/* At start-up, in the order in which reports list them. Fails past LOG_MAX_EVENTS. */
bool writer_add_event(struct log_writer *writer, struct event *event);

/* Has the events written again, after a change to one. */
void writer_events_changed(struct log_writer *writer);

bool define_process(struct log_writer *writer);
bool define_module(struct log_writer *writer, struct module *module);
bool define_function(struct log_writer *writer, uint32_t id, bool *is_known);
bool define_thread(struct log_writer *writer, struct writer_thread *thread, uint64_t time_us);

/* A CLOCK_MONOTONIC time as the log has it. */
uint64_t writer_time_us(const struct log_writer *writer, uint64_t time_ns);
