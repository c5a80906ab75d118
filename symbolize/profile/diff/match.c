#include "profile/diff/match.h"

#include <string.h>

#include "profile/diff/match_nameless.h"
#include "profile/diff/match_namesakes.h"
#include "profile/query/own_code.h"

struct matcher {
	const struct profile *const *profiles;
	struct pairing modules, functions;
	bool *is_own[SIDES];
	struct string_pool file_names;
	struct intmap has_file; /* by side and file name */
};

struct matched_function describe_function(const struct profile *profile, uint32_t index)
{
	const struct profile_function *function = &profile->functions.at[index];
	struct matched_function described = {function->name,
					     NULL,
					     function->file,
					     function->kind,
					     function->language,
					     .label = function_label(function),
					     .first_line = function->first_line};
	if (function->module != PROFILE_NONE)
		described.module = profile->modules.at[function->module].name;
	return described;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static char *build_key(const struct profile_module *module)
{
	return xstrdup(module_key(&module->identity).text);
}

static char *name_key(const struct profile_module *module)
{
	return xstrdup(module->name);
}

/* A library keeps its name up to ".so"; a program may have been given any other. */
static char *stem_key(const struct profile_module *module)
{
	const char *suffix = strstr(module->name, ".so");
	if (module->identity.is_vdso)
		return NULL;
	return xstrndup(module->name, suffix ? (size_t)(suffix - module->name) : 0);
}

static void pair_modules(struct matcher *matcher)
{
	static char *(*const keys[])(const struct profile_module *) = {build_key, name_key,
								       stem_key};
	const struct profile *const *profiles = matcher->profiles;
	matcher->modules =
		pairing_new(profiles[BEFORE]->modules.count, profiles[AFTER]->modules.count);
	for (size_t rule = 0; rule < COUNT_OF(keys); rule++) {
		for (enum side side = BEFORE; side < SIDES; side++)
			for (uint32_t i = 0; i < profiles[side]->modules.count; i++)
				pairing_offer(&matcher->modules, side, i,
					      keys[rule](&profiles[side]->modules.at[i]));
		pairing_settle(&matcher->modules);
	}
}

static bool was_rebuilt(const struct matcher *matcher, enum side side, uint32_t module)
{
	uint32_t partner = matcher->modules.partner[side][module];
	if (partner == PROFILE_NONE)
		return false;
	AUTO_FREE char *own = build_key(&matcher->profiles[side]->modules.at[module]);
	AUTO_FREE char *other = build_key(&matcher->profiles[!side]->modules.at[partner]);
	return strcmp(own, other) != 0;
}

static bool is_nameless(const struct profile_function *function)
{
	return function->kind == FUNCTION_UNNAMED && function->module != PROFILE_NONE;
}

/* As describe_function, with the module under its later name. */
static struct matched_function describe(const struct matcher *matcher, enum side side,
					uint32_t index)
{
	struct matched_function function = describe_function(matcher->profiles[side], index);
	if (side == AFTER || !function.module)
		return function;
	uint32_t module = matcher->profiles[BEFORE]->functions.at[index].module;
	uint32_t partner = matcher->modules.partner[BEFORE][module];
	if (partner != PROFILE_NONE)
		function.module = matcher->profiles[AFTER]->modules.at[partner].name;
	return function;
}

static uint64_t file_key(struct matcher *matcher, enum side side, const char *file)
{
	return pair_key(side, intern_id(&matcher->file_names, basename(or_empty(file))));
}

enum rule { SAME_PATH, SAME_FILE_NAME, OTHER_FILE, RULES };

/* NULL if the rule does not apply. */
static char *function_key(struct matcher *matcher, enum side side, uint32_t index, enum rule rule)
{
	const struct profile *profile = matcher->profiles[side];
	struct matched_function function = describe(matcher, side, index);
	if (is_nameless(&profile->functions.at[index])) {
		if (rule != SAME_PATH)
			return NULL;
		AUTO_FREE char *build =
			build_key(&profile->modules.at[profile->functions.at[index].module]);
		return xformat("%s%s", build, or_empty(strrchr(function.name, '+')));
	}
	/* Static functions of two files may share a name: only a file that is gone was renamed. */
	if (rule == OTHER_FILE && function.file &&
	    intmap_get(&matcher->has_file, file_key(matcher, !side, function.file)) != INTMAP_NONE)
		return NULL;
	const char *file = rule == OTHER_FILE ? "" : or_empty(function.file);
	return xformat("%s\n%s\n%s", function.name, or_empty(function.module),
		       rule == SAME_FILE_NAME ? basename(file) : file);
}

static void pair_functions(struct matcher *matcher)
{
	const struct profile *const *profiles = matcher->profiles;
	struct pairing *pairing = &matcher->functions;
	*pairing = pairing_new(profiles[BEFORE]->functions.count, profiles[AFTER]->functions.count);
	for (enum side side = BEFORE; side < SIDES; side++)
		for (uint32_t i = 0; i < profiles[side]->functions.count; i++)
			*intmap_slot(
				&matcher->has_file,
				file_key(matcher, side, profiles[side]->functions.at[i].file)) = i;
	for (enum rule rule = 0; rule < RULES; rule++) {
		char **keys[SIDES];
		for (enum side side = BEFORE; side < SIDES; side++) {
			keys[side] = xcalloc(profiles[side]->functions.count, sizeof(char *));
			for (uint32_t i = 0; i < profiles[side]->functions.count; i++)
				if (pairing->partner[side][i] == PROFILE_NONE)
					keys[side][i] = function_key(matcher, side, i, rule);
		}
		match_by_keys(profiles, keys, pairing);
	}
	for (uint32_t i = 0; i < profiles[BEFORE]->modules.count; i++) {
		uint32_t modules[SIDES] = {i, matcher->modules.partner[BEFORE][i]};
		if (was_rebuilt(matcher, BEFORE, i))
			match_nameless(profiles, modules, pairing->partner);
	}
}

/* Functions that read the same, as in several builds on one side, share an entry. */
static uint32_t add_function(struct matcher *matcher, struct matching *matching,
			     struct string_pool *entries, enum side side, uint32_t index)
{
	const struct profile_function *source = &matcher->profiles[side]->functions.at[index];
	struct matched_function function = describe(matcher, side, index);
	AUTO_FREE char *key = function_key(matcher, side, index, SAME_PATH);
	bool is_paired = matcher->functions.partner[side][index] != PROFILE_NONE;
	if (is_paired && source->first_line) {
		AUTO_FREE char *start = key;
		key = xformat("%s\n%u:%u", start, source->first_line, source->first_column);
	} else if (source->first_line) {
		function.label = function.name; /* it may be the sum of several */
	} else if (is_nameless(source) && !is_paired &&
		   was_rebuilt(matcher, side, source->module)) {
		free(key);
		key = xformat("[unmatched in %s]", function.module);
		function.name = function.label = intern(&matching->strings, key);
		matching->has_leftovers = true;
	}
	function.is_own = matcher->is_own[side][index];
	uint32_t entry = intern_id(entries, key);
	if (entry == matching->functions.count)
		*vector_add(&matching->functions) = function;
	return entry;
}

struct matching match_functions(const struct profile *const profiles[SIDES])
{
	struct matcher matcher = {.profiles = profiles};
	pair_modules(&matcher);
	pair_functions(&matcher);

	struct matching matching = {0};
	struct string_pool entries = {0};
	for (enum side side = BEFORE; side < SIDES; side++) {
		matching.index[side] = xcalloc(profiles[side]->functions.count, sizeof(uint32_t));
		matcher.is_own[side] = profile_own_functions(profiles[side]);
	}
	for (uint32_t i = 0; i < profiles[AFTER]->functions.count; i++)
		matching.index[AFTER][i] = add_function(&matcher, &matching, &entries, AFTER, i);
	for (uint32_t i = 0; i < profiles[BEFORE]->functions.count; i++) {
		uint32_t partner = matcher.functions.partner[BEFORE][i];
		matching.index[BEFORE][i] =
			partner != PROFILE_NONE
				? matching.index[AFTER][partner]
				: add_function(&matcher, &matching, &entries, BEFORE, i);
	}
	string_pool_free(&entries);
	free(matcher.is_own[BEFORE]);
	free(matcher.is_own[AFTER]);
	pairing_free(&matcher.modules);
	pairing_free(&matcher.functions);
	string_pool_free(&matcher.file_names);
	intmap_free(&matcher.has_file);
	return matching;
}

void matching_free(struct matching *matching)
{
	vector_free(&matching->functions);
	free(matching->index[BEFORE]);
	free(matching->index[AFTER]);
	string_pool_free(&matching->strings);
}
