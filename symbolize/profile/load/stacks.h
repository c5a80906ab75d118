/* Copies the stacks of one log into the builder's tree, when a sample first needs them. */
#pragma once
#include "profile/load/builder.h"

struct stacks {
	struct builder *builder;
	uint32_t log;
	const struct log_reader *reader;
	VECTOR(uint32_t) nodes;		     /* by slot; PROFILE_NONE until it is copied */
	VECTOR(uint32_t) modules, functions; /* by slot */
	struct intmap kernel_sites, generated_sites;
};

void stacks_add_module(struct stacks *stacks, const struct log_module *module);
void stacks_add_function(struct stacks *stacks, const struct log_function *function);
void stacks_start_segment(struct stacks *stacks);

/* The node of a sample's stack with its pseudo-frames. */
uint32_t stacks_node(struct stacks *stacks, const struct log_sample *sample);

/* The node of system time that has no stack. */
uint32_t stacks_stackless_node(struct stacks *stacks);

void stacks_free(struct stacks *stacks);
