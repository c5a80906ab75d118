#include "profile/quality.h"

#include "profile/advice.h"
#include "profile/totals.h"

static uint32_t heaviest(const double *weights, size_t count)
{
	uint32_t best = PROFILE_NONE;
	for (uint32_t i = 0; i < count; i++)
		if (weights[i] > (best == PROFILE_NONE ? 0 : weights[best]))
			best = i;
	return best;
}

static void measure_stacks(const struct profile *profile, const uint64_t *totals,
			   struct findings *findings)
{
	struct quality *quality = &findings->quality;
	AUTO_FREE double *last_reached = xcalloc(profile->functions.count, sizeof *last_reached);
	uint32_t root = PROFILE_NONE;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		if (node->parent != PROFILE_NONE && node->parent == root)
			last_reached[profile->frames.at[node->frame].function] += (double)totals[i];
		else if (node->parent == PROFILE_NONE &&
			 is_pseudo(node_function(profile, i), "[truncated]"))
			root = i;
	}
	uint64_t truncated = root == PROFILE_NONE ? 0 : totals[root];
	if (quality->sampled)
		quality->complete_stacks = 1 - (double)truncated / (double)quality->sampled;
	findings->last_reached = heaviest(last_reached, profile->functions.count);
}

static void measure_names(const struct profile *profile, const uint64_t *totals,
			  struct findings *findings)
{
	AUTO_FREE double *unnamed = xcalloc(profile->modules.count, sizeof *unnamed);
	double all = 0, named = 0, generated = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_function *function = node_function(profile, i);
		double weight = (double)totals[i];
		if (function->kind == FUNCTION_PSEUDO ||
		    profile->frames.at[profile->nodes.at[i].frame].inlined)
			continue;
		all += weight;
		if (function->kind != FUNCTION_UNNAMED)
			named += weight;
		else if (node_is_generated(profile, i))
			generated += weight;
		else if (function->module != PROFILE_NONE &&
			 !profile->modules.at[function->module].status.problem)
			unnamed[function->module] += weight;
	}
	findings->stripped_module = heaviest(unnamed, profile->modules.count);
	if (all == 0)
		return;
	findings->quality.named_frames = named / all;
	findings->unnamed_generated = generated / all;
	if (findings->stripped_module != PROFILE_NONE)
		findings->unnamed_stripped = unnamed[findings->stripped_module] / all;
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
	return *quality;
}
