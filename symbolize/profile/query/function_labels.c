#include "profile/query/function_labels.h"

#include <string.h>

/* "util/init.c" of "/src/util/init.c". */
static const char *with_folder(const char *file)
{
	const char *start = basename(file);
	start -= start > file;
	while (start > file && start[-1] != '/')
		start--;
	return start;
}

/* A runtime's namesakes differ by their place in one file, and native ones by their folder. */
static uint64_t group_of(struct string_pool *pool, const struct profile_function *function)
{
	const char *file = function->first_line ? function->file : basename(function->file);
	return hash_mix(pair_key(intern_id(pool, file), intern_id(pool, function->name)),
			function->module);
}

static bool can_have_label(const struct profile_function *function)
{
	return function->file && (function->first_line || function->module != PROFILE_NONE);
}

static void count(struct intmap *counts, uint64_t key)
{
	uint32_t *others = intmap_slot(counts, key);
	*others = *others == INTMAP_NONE ? 0 : *others + 1;
}

void label_namesakes(struct profile *profile)
{
	struct string_pool pool = {0};
	struct intmap in_group = {0}, on_line = {0};
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		if (!can_have_label(function))
			continue;
		uint64_t group = group_of(&pool, function);
		count(&in_group, group);
		count(&on_line, hash_mix(group, function->first_line));
	}
	for (size_t i = 0; i < profile->functions.count; i++) {
		struct profile_function *function = &profile->functions.at[i];
		uint64_t group = can_have_label(function) ? group_of(&pool, function) : 0;
		if (!group || !intmap_get(&in_group, group))
			continue;
		const char *name = function->name, *file = basename(function->file);
		uint32_t line = function->first_line;
		AUTO_FREE char *label =
			!line ? xformat("%s@%s", name, with_folder(function->file))
			: intmap_get(&on_line, hash_mix(group, line))
				? xformat("%s@%s:%u:%u", name, file, line, function->first_column)
				: xformat("%s@%s:%u", name, file, line);
		function->label = intern(&profile->strings, label);
	}
	intmap_free(&in_group);
	intmap_free(&on_line);
	string_pool_free(&pool);
}
