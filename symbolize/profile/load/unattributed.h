/* Adds time without a stack to the builder, and keeps count of what the samples cover. */
#pragma once
#include "profile/load/builder.h"

/* CPU time or a count, spent at some time from from_ns to to_ns. */
struct unattributed {
	enum cause cause;
	uint64_t weight;
	uint64_t from_ns, to_ns;
};

/* thread is an index in profile->threads, or PROFILE_NONE if it is filtered out. */
void coverage_add_sample(struct builder *builder, uint32_t thread, uint64_t time_ns,
			 uint64_t weight);

/* The same for thread. The time is to_ns. */
void add_unattributed_of_thread(struct builder *builder, uint32_t thread, struct unattributed part);

/* Where the log names no thread. The time is to_ns. */
void add_unattributed_of_process(struct builder *builder, struct image *image,
				 struct unattributed part);

/* For what no record covers. An image's parts must come in order of time. */
void add_unattributed(struct builder *builder, struct image *image, struct unattributed part);

/* Sets profile->coverage, once all has been added. */
void coverage_choose(struct builder *builder);
