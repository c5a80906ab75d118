/* Follows the sampled allocations of one log to their ends, in profile->blocks. */
#pragma once
#include "profile/load/builder.h"

/* Until prune, each of builder->samples has a block of the same index, with only its end set. */
struct blocks {
	struct builder *builder;
	size_t first;
	struct intmap by_token;
	VECTOR(uint32_t) undated; /* freed since latest_ns, by records without a time */
	uint64_t latest_ns;
};

/* For each record with a time, before it is read. */
void blocks_note_time(struct blocks *blocks, uint64_t time_ns);

/* For the sample that the builder has just kept. token may be NULL. */
void blocks_add(struct blocks *blocks, const uint64_t *token);

/* time_ns may be NULL. An unknown token is ignored. */
void blocks_end(struct blocks *blocks, uint64_t token, const uint64_t *time_ns);

/* Also frees the state. */
void blocks_finish(struct blocks *blocks, const struct profile_process *process);

/*
 * Once the samples have names: completes the blocks, finds the peak, and clears the node of each
 * sample that the event and the window do not keep. Samples without a node are left out.
 */
void blocks_select(struct builder *builder);
