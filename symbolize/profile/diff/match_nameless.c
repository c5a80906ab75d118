#include "profile/diff/match_nameless.h"

#include "profile/diff/same_code.h"

struct candidate {
	uint32_t function;
	struct code code;
};

struct build {
	struct code segment;
	VECTOR(struct candidate) candidates; /* by rising size */
};

static int compare_sizes(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return (a->code.size > b->code.size) - (a->code.size < b->code.size);
}

static struct build read_build(const struct profile *profile, uint32_t module_index)
{
	const struct profile_module *module = &profile->modules.at[module_index];
	struct build build = {.segment = code_of_module(module, profile->processes.at[0].machine)};
	AUTO_FREE bool *seen = xcalloc(profile->functions.count, sizeof *seen);
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.at[i];
		const struct profile_function *function = &profile->functions.at[frame->function];
		uint64_t offset = frame->code_start - module->text_start;
		if (function->module != module_index || function->kind != FUNCTION_UNNAMED ||
		    seen[frame->function] || !frame->code_size || offset > build.segment.size ||
		    frame->code_size > build.segment.size - offset)
			continue;
		seen[frame->function] = true;
		*vector_add(&build.candidates) = (struct candidate){
			frame->function,
			{build.segment.bytes + offset, frame->code_size, build.segment.machine},
		};
	}
	if (build.candidates.count)
		qsort(build.candidates.at, build.candidates.count, sizeof(struct candidate),
		      compare_sizes);
	return build;
}

/* Looks among the candidates from `first` on that have the size of `code`. */
static const struct candidate *find_same(const struct build *build, size_t first, struct code code)
{
	for (size_t i = first;
	     i < build->candidates.count && build->candidates.at[i].code.size == code.size; i++)
		if (same_code(code, build->candidates.at[i].code))
			return &build->candidates.at[i];
	return NULL;
}

void match_nameless(const struct profile *const profiles[SIDES], const uint32_t modules[SIDES],
		    uint32_t *const partner[SIDES])
{
	struct build builds[SIDES] = {read_build(profiles[BEFORE], modules[BEFORE]),
				      read_build(profiles[AFTER], modules[AFTER])};
	const struct build *old = &builds[BEFORE], *new = &builds[AFTER];
	for (size_t i = 0, first = 0; i < old->candidates.count; i++) {
		const struct candidate *a = &old->candidates.at[i];
		while (first < new->candidates.count &&new->candidates.at[first].code.size <
		       a->code.size)
			first++;
		const struct candidate *b = find_same(new, first, a->code);
		/* All code is searched, as a twin without samples could be the true match. */
		if (!b || partner[BEFORE][a->function] != PROFILE_NONE ||
		    partner[AFTER][b->function] != PROFILE_NONE ||
		    !code_is_unique(a->code, old->segment) ||
		    !code_is_unique(b->code, new->segment))
			continue;
		partner[BEFORE][a->function] = b->function;
		partner[AFTER][b->function] = a->function;
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		free((void *)builds[side].segment.bytes);
		vector_free(&builds[side].candidates);
	}
}
