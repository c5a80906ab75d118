/* Loads what the logs hold beyond their marks. */
#pragma once
#include "psym/push/state.h"

struct unsent_log {
	size_t first_sample, end_sample;
	struct bookmark *mark; /* in the event's state; whoever sends a sample advances it */
	uint64_t end_position; /* where reading stopped */
	uint64_t header_hash;  /* 0 unless all of it is to be sent */
	bool has_rotated_past; /* its mark */
};

struct unsent {
	struct profile *profile;
	VECTOR(struct unsent_log) logs; /* by process */
	/* Where each sample's record ends. The profile's further samples are [unattributed]. */
	VECTOR(uint64_t) positions;
	bool is_partial; /* a large backlog is loaded in pieces, to bound memory */
};

/* Gives new logs a mark, and drops those of logs that are gone. Free it after a failure too. */
struct error *unsent_load(struct unsent *unsent, const struct push_options *options,
			  struct event_state *event, bool is_last);
void unsent_free(struct unsent *unsent);
