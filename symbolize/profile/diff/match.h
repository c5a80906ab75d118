/* Which function of one profile is which of another, although the program was rebuilt. */
#pragma once
#include "base/intern.h"
#include "profile/diff/side.h"
#include "profile/profile.h"

/* Described as on the later side, if it is on both. */
struct matched_function {
	const char *name;
	const char *module; /* its name; NULL for generated code and pseudo-frames */
	const char *file;   /* NULL if unknown */
	enum profile_function_kind kind;
	enum log_language language;
	const char *label; /* what to show: the name, and its place if that is needed */
	uint32_t first_line;
	bool is_own; /* of the program, as against its libraries; only in a matching */
};

struct matched_function describe_function(const struct profile *profile, uint32_t function);

struct matching {
	VECTOR(struct matched_function) functions;
	uint32_t *index[SIDES]; /* into functions, for each function of that side's profile */
	bool has_leftovers;	/* whether any function is a "[unmatched in MODULE]" */
	struct string_pool strings;
};

/*
 * Two functions match only if neither has another candidate. Nameless functions of a rebuilt file
 * match by their instructions; those left over count as one function, "[unmatched in MODULE]".
 * The result refers to the profiles' strings.
 */
struct matching match_functions(const struct profile *const profiles[SIDES]);

void matching_free(struct matching *matching);
