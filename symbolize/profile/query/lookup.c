#include "profile/query/lookup.h"

#include <fnmatch.h>
#include <string.h>

#include "base/near.h"
#include "base/short_name.h"
#include "profile/query/totals.h"

enum { LISTED_AMBIGUITIES = 8, LISTED_COLUMNS = 70 };

static bool is_exact(const struct profile_function *function, const char *query)
{
	return !strcmp(function->name, query) || !strcmp(function_label(function), query) ||
	       (function->mangled && !strcmp(function->mangled, query));
}

static bool ends_name(const struct profile_function *function, const char *rest)
{
	return !*rest || !strcmp(rest, FOLDED_MARK) ||
	       strchr(function->kind == FUNCTION_JIT ? "( :" : "(<[", *rest);
}

/* The body of a Rust async function is parse::{{closure}}, or parse::{async_fn#0}. */
static bool starts_closure(const struct profile_function *function, const char *rest)
{
	return function->kind == FUNCTION_NAMED && !strncmp(rest, "::{", strlen("::{"));
}

static bool has_part(const struct profile_function *function, const char *query,
		     bool (*may_follow)(const struct profile_function *, const char *))
{
	const char *name = function->name;
	size_t length = strlen(query);
	if (!length || function->kind == FUNCTION_PSEUDO)
		return false;
	int nesting = 0; /* a type among the parameters is not the function's name */
	for (const char *at = name; *at; at++) {
		if (!nesting && (at == name || strchr(": .*~^", at[-1])) &&
		    !strncmp(at, query, length) && may_follow(function, at + length))
			return true;
		nesting += (*at == '(' || *at == '<') - (nesting && (*at == ')' || *at == '>'));
	}
	return false;
}

static bool is_short_name(const struct profile_function *function, const char *query)
{
	return has_part(function, query, ends_name);
}

static bool is_closure(const struct profile_function *function, const char *query)
{
	return has_part(function, query, starts_closure);
}

static bool fits_pattern(const struct profile_function *function, const char *query)
{
	return strpbrk(query, "*?") && !fnmatch(query, function->name, 0);
}

static bool fits_shortened(const struct profile_function *function, const char *query)
{
	const char *name = function->name, *gap = strstr(query, "...");
	if (!gap || strncmp(name, query, (size_t)(gap - query)) != 0)
		return false;
	for (name += gap - query; name;) {
		const char *piece = gap + strlen("...");
		size_t left = strlen(name);
		if (!(gap = strstr(piece, "...")))
			return left >= strlen(piece) && !strcmp(name + left - strlen(piece), piece);
		name = memmem(name, left, piece, (size_t)(gap - piece));
		name = name ? name + (gap - piece) : NULL;
	}
	return false;
}

static const char *module_name(const struct profile *profile,
			       const struct profile_function *function)
{
	return function->module == PROFILE_NONE ? "" : profile->modules.at[function->module].name;
}

static bool is_in_place(const struct profile *profile, const struct profile_function *function,
			const char *place)
{
	return !place || !strcmp(module_name(profile, function), place) ||
	       (function->file && !strcmp(basename(function->file), place));
}

static bool mark_by(const struct profile *profile,
		    bool (*rule)(const struct profile_function *, const char *), const char *name,
		    const char *place, bool *matches)
{
	bool found = false;
	for (size_t i = 0; i < profile->functions.count; i++)
		if (rule(&profile->functions.at[i], name) &&
		    is_in_place(profile, &profile->functions.at[i], place))
			found = matches[i] = true;
	return found;
}

static bool mark(const struct profile *profile, const char *name, const char *place,
		 bool adds_closures, bool *matches)
{
	static bool (*const rules[])(const struct profile_function *, const char *) = {
		is_exact, is_short_name, fits_pattern, fits_shortened, is_closure};
	bool found = false;
	for (size_t rule = 0; rule < COUNT_OF(rules) && !found; rule++)
		found = mark_by(profile, rules[rule], name, place, matches);
	if (found && adds_closures)
		mark_by(profile, is_closure, name, place, matches);
	return found;
}

static uint32_t *hottest_first(const struct profile *profile)
{
	AUTO_FREE struct totals *totals = profile_function_totals(profile);
	return totals_order(totals, profile->functions.count, true);
}

/* "insert" of "void Tree<int>::insert(int) const". To be freed. */
static char *last_component(const char *name)
{
	const char *start = name, *end = NULL, *at = name;
	for (int nesting = 0; *at && (nesting || *at != '(' || at == start); at++) {
		if (!nesting && strchr(": .", *at)) {
			start = at + 1;
			end = NULL;
		} else if (!nesting && *at == '<' && !end) {
			end = at;
		}
		nesting += (*at == '(' || *at == '<') - (nesting && (*at == ')' || *at == '>'));
	}
	return xstrndup(start, (size_t)((end ? end : at) - start));
}

static char *near_functions(const struct profile *profile, const char *typed)
{
	AUTO_FREE uint32_t *order = hottest_first(profile);
	AUTO_FREE char *word = last_component(typed);
	struct near_matches near = {.word = *typed == '[' || !*word ? typed : word};
	struct string_pool names = {0};
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[order[i]];
		AUTO_FREE char *last = last_component(function->name);
		AUTO_FREE char *shown = shortened_name(function->name, LISTED_COLUMNS);
		const char *offered = intern(&names, shown);
		near_offer(&near, offered);
		near_offer_as(&near, last, offered);
	}
	char *remedy = near_remedy(&near, "psym report --limit 0 lists those that were");
	string_pool_free(&names);
	return remedy;
}

static struct error *match(const struct profile *profile, const char *query, bool adds_closures,
			   bool *matches)
{
	if (mark(profile, query, NULL, adds_closures, matches))
		return NULL;
	const char *at = strrchr(query, '@');
	AUTO_FREE char *name = xstrndup(query, at ? (size_t)(at - query) : strlen(query));
	if (at && mark(profile, name, at + 1, adds_closures, matches))
		return NULL;
	AUTO_FREE char *remedy = near_functions(profile, name);
	return error_with_remedy(remedy, "no function called '%s' was sampled", query);
}

struct error *profile_match_functions(const struct profile *profile, const char *query,
				      bool *matches)
{
	return match(profile, query, true, matches);
}

/* What to put after "@" to tell a function from the other matches; NULL if its name does. */
static const char *distinction(const struct profile *profile, const bool *matches, uint32_t index)
{
	const struct profile_function *function = &profile->functions.at[index];
	const char *module = module_name(profile, function), *place = NULL;
	if (function->label)
		return function->label + strlen(function->name) + strlen("@");
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *other = &profile->functions.at[i];
		if (!matches[i] || i == index || strcmp(other->name, function->name) != 0)
			continue;
		if (function->file && !strcmp(module_name(profile, other), module))
			return basename(function->file);
		place = module;
	}
	return place;
}

char *function_query(const struct profile *profile, uint32_t index, size_t columns)
{
	const struct profile_function *functions = profile->functions.at;
	AUTO_FREE char *name = shortened_name(functions[index].name, columns);
	bool is_unique = fits_shortened(&functions[index], name);
	for (size_t i = 0; i < profile->functions.count && is_unique; i++)
		is_unique = !strcmp(functions[i].name, functions[index].name) ||
			    !fits_shortened(&functions[i], name);
	return xstrdup(is_unique ? name : functions[index].name);
}

static struct error *ambiguity(const struct profile *profile, const char *query,
			       const bool *matches, size_t count)
{
	AUTO_FREE uint32_t *order = hottest_first(profile);
	AUTO_FREE char *remedy = xstrdup("name one of:");
	size_t listed = 0;
	for (size_t i = 0; i < profile->functions.count && listed < LISTED_AMBIGUITIES &&
			   strlen(remedy) < LISTED_AMBIGUITIES * LISTED_COLUMNS;
	     i++) {
		if (!matches[order[i]])
			continue;
		const char *place = distinction(profile, matches, order[i]);
		AUTO_FREE char *start = remedy;
		AUTO_FREE char *name = function_query(profile, order[i], LISTED_COLUMNS);
		remedy = xformat("%s%s '%s%s%s'", start, listed++ ? "," : "", name,
				 place ? "@" : "", place ? place : "");
	}
	return error_with_remedy(remedy, "'%s' matches %zu functions", query, count);
}

struct error *profile_find_function(const struct profile *profile, const char *query,
				    uint32_t *function)
{
	AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof *matches);
	struct error *error = match(profile, query, false, matches);
	if (error)
		return error;
	size_t count = 0;
	for (uint32_t i = 0; i < profile->functions.count; i++)
		if (matches[i] && !count++)
			*function = i;
	return count == 1 ? NULL : ambiguity(profile, query, matches, count);
}
