#include "profile/load/unattributed.h"

#include <sys/param.h>

#include "profile/load/tree.h"
#include "profile/units.h"

/* Time that is known this closely counts as spent at its end. Clocks are logged twice as often. */
enum { LONGEST_DATED_NS = 200000000 };

static void add_to_scopes(struct builder *builder, enum coverage_scope narrowest,
			  const struct unattributed *part)
{
	for (unsigned scope = narrowest; scope < COVERAGE_SCOPES; scope++) {
		builder->coverage[scope].unattributed += part->weight;
		builder->coverage[scope].by_cause[part->cause] += part->weight;
	}
}

static enum coverage_scope narrowest_scope(bool passes_time, bool passes_thread)
{
	if (!passes_time)
		return COVERAGE_OF_RUN;
	return passes_thread ? COVERAGE_OF_SELECTION : COVERAGE_OF_WINDOW;
}

void coverage_add_sample(struct builder *builder, uint32_t thread, uint64_t time_ns,
			 uint64_t weight)
{
	unsigned scope =
		narrowest_scope(is_in_window(builder->profile, time_ns), thread != PROFILE_NONE);
	for (; scope < COVERAGE_SCOPES; scope++)
		builder->coverage[scope].sampled += weight;
}

static uint32_t add_frame(struct builder *builder, uint32_t parent, const char *name)
{
	struct profile *profile = builder->profile;
	uint32_t site = tree_pseudo_site(builder, name);
	profile->functions.at[builder->sites.at[site].function].is_unattributed = true;
	return tree_node(builder, parent, site);
}

static uint32_t node_of(struct builder *builder, enum cause cause, const char *comm)
{
	uint32_t node = add_frame(builder, PROFILE_NONE, UNATTRIBUTED_FRAME);
	if (cause != CAUSE_UNKNOWN)
		node = add_frame(builder, node, cause_texts[cause].frame);
	if (cause != CAUSE_START_UP && cause != CAUSE_SHORT_PROCESS)
		return node;
	AUTO_FREE char *command = xformat("[command %s]", comm);
	return add_frame(builder, node, command);
}

static void keep(struct builder *builder, uint32_t thread, const struct unattributed *part)
{
	const struct profile *profile = builder->profile;
	const char *comm = profile->processes.at[profile->threads.at[thread].process].comm;
	struct profile_sample sample = {.time_ns = builder_order_time(builder, thread, part->to_ns),
					.weight = part->weight,
					.node = node_of(builder, part->cause, comm),
					.thread = thread};
	builder_tally(builder, &sample, NO_ACTIVITY);
	if (builder->keeps_samples)
		*vector_add(&builder->samples) = sample;
}

void add_unattributed_of_thread(struct builder *builder, uint32_t thread, struct unattributed part)
{
	part.to_ns = builder_order_time(builder, thread, part.to_ns);
	enum coverage_scope scope =
		narrowest_scope(is_in_window(builder->profile, part.to_ns), thread != PROFILE_NONE);
	add_to_scopes(builder, scope, &part);
	if (part.weight && scope == COVERAGE_OF_SELECTION)
		keep(builder, thread, &part);
}

static uint32_t stand_in_thread(struct builder *builder, struct image *image, enum stand_in kind)
{
	struct profile *profile = builder->profile;
	if (!image->stand_in_threads[kind])
		image->stand_in_threads[kind] =
			1 + builder_add_thread(
				    builder,
				    &(struct profile_thread){
					    .process = image->process,
					    .name = intern(&profile->strings, UNATTRIBUTED_FRAME),
					    .label = "",
					    .is_undated = kind == STAND_IN_UNDATED});
	return image->stand_in_threads[kind] - 1;
}

static void add_threadless(struct builder *builder, struct image *image, struct unattributed part,
			   enum stand_in kind)
{
	const struct profile *profile = builder->profile;
	bool is_undated = kind == STAND_IN_UNDATED;
	bool passes_time = is_undated ? !builder->filters_time : is_in_window(profile, part.to_ns);
	enum coverage_scope scope = narrowest_scope(passes_time, !builder->filters_threads);
	add_to_scopes(builder, scope, &part);
	if (part.weight && scope == COVERAGE_OF_SELECTION)
		keep(builder, stand_in_thread(builder, image, kind), &part);
	if (scope == COVERAGE_OF_WINDOW && part.cause != CAUSE_WATCHER &&
	    part.cause != CAUSE_CHILDREN)
		builder->dropped_threadless += part.weight;
	if (scope == COVERAGE_OF_RUN && is_undated && part.to_ns > profile->from_ns &&
	    part.from_ns < profile->to_ns)
		builder->dropped_undated += part.weight;
}

void add_unattributed_of_process(struct builder *builder, struct image *image,
				 struct unattributed part)
{
	part.to_ns = image->latest_threadless_ns = MAX(image->latest_threadless_ns, part.to_ns);
	add_threadless(builder, image, part, STAND_IN_LOGGED);
}

void add_unattributed(struct builder *builder, struct image *image, struct unattributed part)
{
	bool is_undated = part.to_ns - part.from_ns > LONGEST_DATED_NS;
	add_threadless(builder, image, part, is_undated ? STAND_IN_UNDATED : STAND_IN_INFERRED);
}

static double missing_percent(const struct coverage *coverage)
{
	return percent(coverage->unattributed, coverage->sampled + coverage->unattributed);
}

/* A filter must not make the coverage look better by dropping what it cannot judge. */
void coverage_choose(struct builder *builder)
{
	const struct coverage *coverage = builder->coverage;
	const uint64_t doubts[] = {[COVERAGE_OF_WINDOW] = builder->dropped_threadless,
				   [COVERAGE_OF_RUN] = builder->dropped_undated};
	enum coverage_scope chosen = COVERAGE_OF_SELECTION;
	for (unsigned scope = COVERAGE_OF_WINDOW; scope < COVERAGE_SCOPES; scope++)
		if (doubts[scope] > coverage[COVERAGE_OF_SELECTION].sampled / 100 &&
		    missing_percent(&coverage[scope]) > missing_percent(&coverage[chosen]))
			chosen = scope;
	builder->profile->coverage = coverage[chosen];
	builder->profile->coverage.scope = chosen;
}
