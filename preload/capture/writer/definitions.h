/* The records that samples refer to, written once per segment. All need the log's lock. */
#pragma once
#include "capture/modules/modules.h"
#include "capture/writer/label.h"

/* What an engine samples. It must stay in place; the strings are short. */
struct event {
	const char *name;
	enum log_unit unit;
	uint64_t period;
	enum log_event_status status;
	const char *note;	 /* may be NULL */
	const char *value_names; /* each ends in NUL; may be NULL */
	size_t value_names_size;
	uint32_t id; /* set by definitions_add_event */
};

/* A thread as the log knows it. */
struct log_thread {
	uint32_t id, tid;
	char name[16];
	struct label given_label;
	char label[LABEL_BYTES]; /* as in its latest record */
	uint32_t epoch;		 /* of its latest record; set it to 0 after a change */
	uint64_t time_us;
};

/* At start-up, in the order in which reports list them. Fails past LOG_MAX_EVENTS. */
bool definitions_add_event(struct event *event);

/* Has the process and its events written again, as after a change to an event. */
void definitions_changed(void);

bool define_process(void);
bool define_module(struct module *module);
bool define_thread(struct log_thread *thread, uint64_t time_us);

/* A CLOCK_MONOTONIC time as the log has it. */
uint64_t log_time_us(uint64_t time_ns);
