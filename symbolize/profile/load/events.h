/* Which event to load, and what became of all that were recorded. */
#pragma once
#include "profile/load/builder.h"

/* One event of one log. */
struct logged_event {
	const char *name; /* NULL if the id is unused */
	const char *note;
	enum log_unit unit;
	enum log_event_status status;
	bool is_chosen, is_wall;
	bool has_unread_samples;       /* some came while it was not chosen */
	uint64_t sample_count, weight; /* in the window */
	uint64_t exact_total;
};

/* Sets profile->event: the one asked for, or the first that could be recorded. */
void events_choose(struct builder *builder);

void events_define(struct builder *builder, struct logged_event *event,
		   const struct log_event *record);

/* Adds to profile->events once the log has been read. */
void events_sum(struct builder *builder, const struct logged_event *event);

/* After all logs: an error if the chosen event was never recorded, and notices about the rest. */
struct error *events_check(struct builder *builder);
