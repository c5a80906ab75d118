/* How much of a recording one destination has been sent. It is kept in a file between runs. */
#pragma once
#include "psym/push/options.h"

/*
 * One log's progress for one event. A position counts the bytes of all segments that the log has
 * ever had, so it stays valid through rotation. Time would not do: a sample may be written late.
 */
struct bookmark {
	uint64_t log;	      /* identifies the image, wherever its file is moved */
	uint64_t position;    /* the records that start before it have been sent */
	uint64_t weight;      /* sent so far or rotated out, [unattributed] included */
	uint64_t header_hash; /* when nothing was left to send; else 0 */
};

struct event_state {
	char *name;
	uint64_t until_ns; /* the real time at which the latest window ended */
	VECTOR(struct bookmark) marks;
};

struct push_state {
	char *folder, *name;
	uint64_t id; /* random */
	uint64_t accepted_count;
	VECTOR(struct event_state *) events;
};

/* Takes a lock that lasts as long as the process. */
struct error *state_open(struct push_state *state, const struct push_options *options);
struct error *state_save(const struct push_state *state);

/* Adds it if it is new. */
struct event_state *state_event(struct push_state *state, const char *name);
