#include "profile/quality/quality.h"

#include <math.h>

#include "log/names.h"
#include "profile/quality/advice.h"
#include "profile/quality/outside.h"
#include "profile/query/totals.h"
#include "profile/units.h"

static uint32_t heaviest(const double *weights, size_t count)
{
	uint32_t best = PROFILE_NONE;
	for (uint32_t i = 0; i < count; i++)
		if (weights[i] > (best == PROFILE_NONE ? 0 : weights[best]))
			best = i;
	return best;
}

static uint64_t weight_with_gaps(const struct profile *profile, const uint64_t *totals)
{
	AUTO_FREE bool *has_gap = xcalloc(profile->nodes.count, sizeof *has_gap);
	const char *gap = log_mark_name(LOG_MARK_GAP);
	uint64_t weight = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent;
		bool is_counted = parent != PROFILE_NONE && has_gap[parent];
		has_gap[i] = is_counted || is_pseudo(node_function(profile, i), gap);
		weight += has_gap[i] && !is_counted ? totals[i] : 0;
	}
	return weight;
}

/* The frame of root's heaviest child in that function. */
static uint32_t last_frame(const struct profile *profile, const uint64_t *totals, uint32_t root,
			   uint32_t function)
{
	uint32_t best = PROFILE_NONE;
	for (uint32_t i = root; i < profile->nodes.count; i++)
		if (profile->nodes.at[i].parent == root &&
		    node_frame(profile, i)->function == function &&
		    (best == PROFILE_NONE || totals[i] > totals[best]))
			best = i;
	return best == PROFILE_NONE ? best : profile->nodes.at[best].frame;
}

static void measure_stacks(const struct profile *profile, const uint64_t *totals,
			   struct findings *findings)
{
	struct quality *quality = &findings->quality;
	AUTO_FREE double *last_reached = xcalloc(profile->functions.count, sizeof *last_reached);
	uint32_t root = PROFILE_NONE;
	uint64_t without_frames = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		const struct profile_frame *frame = &profile->frames.at[node->frame];
		if (node->parent == PROFILE_NONE &&
		    is_pseudo(node_function(profile, i), "[truncated]"))
			root = i;
		if (is_pseudo(node_function(profile, i), STACKLESS_FRAME))
			findings->stackless += totals[i];
		if (node->parent == PROFILE_NONE || node->parent != root)
			continue;
		if (frame->address || node_function(profile, i)->language)
			last_reached[frame->function] += (double)totals[i];
		else
			without_frames += totals[i];
	}
	uint64_t truncated = root == PROFILE_NONE ? 0 : totals[root];
	uint64_t with_stack = quality->sampled - findings->stackless;
	if (quality->sampled)
		quality->complete_stacks = 1 - percent(truncated, with_stack) / 100;
	quality->inferred_stacks = percent(profile->inferred_weight, with_stack) / 100;
	quality->gap_stacks = percent(weight_with_gaps(profile, totals), with_stack) / 100;
	findings->truncated = truncated;
	findings->last_frame =
		without_frames > truncated / 2
			? PROFILE_NONE
			: last_frame(profile, totals, root,
				     heaviest(last_reached, profile->functions.count));
}

static double larger_share(struct unnamed unnamed)
{
	return fmax(unnamed.frames, unnamed.leaves);
}

static bool counts_as_frame(const struct profile *profile, uint32_t node)
{
	return node_function(profile, node)->kind != FUNCTION_PSEUDO &&
	       !node_frame(profile, node)->inlined;
}

static void measure_names(const struct profile *profile, const uint64_t *totals,
			  struct findings *findings)
{
	double all = 0, named = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		all += counts_as_frame(profile, i) ? (double)totals[i] : 0;
	if (all == 0)
		return;
	AUTO_FREE struct unnamed *by_module = xcalloc(profile->modules.count, sizeof *by_module);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		if (node_function(profile, i)->kind != FUNCTION_UNNAMED) {
			named += counts_as_frame(profile, i) ? (double)totals[i] : 0;
			continue;
		}
		uint32_t module = node_function(profile, i)->module;
		if (module == PROFILE_NONE && !node_is_generated(profile, i))
			continue;
		struct unnamed *account =
			module == PROFILE_NONE ? &findings->generated : &by_module[module];
		account->frames += (double)totals[i] / all;
		account->leaves +=
			percent(node_self(profile, i).weight, findings->quality.sampled) / 100;
	}
	findings->quality.named_frames = named / all;
	for (uint32_t i = 0; i < profile->modules.count; i++) {
		/* A module with a problem has a notice of its own. */
		if (profile->modules.at[i].status.problem ||
		    larger_share(by_module[i]) <= larger_share(findings->stripped))
			continue;
		findings->stripped = by_module[i];
		findings->stripped_module = i;
	}
}

struct quality profile_assess(struct profile *profile)
{
	struct findings findings = {0};
	struct quality *quality = &findings.quality;
	for (size_t i = 0; i < profile->threads.count; i++) {
		for (size_t k = 0; k < COUNT_OF(quality->by_activity); k++) {
			quality->by_activity[k] += profile->threads.at[i].by_activity[k];
			quality->sampled += profile->threads.at[i].by_activity[k];
		}
	}
	quality->unattributed = profile->total_weight - quality->sampled;
	AUTO_FREE uint64_t *totals = profile_node_totals(profile);
	measure_stacks(profile, totals, &findings);
	measure_names(profile, totals, &findings);
	advise(profile, &findings);
	explain_outside(profile, &findings);
	return *quality;
}
