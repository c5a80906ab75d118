/*
 * Finds functions by what a user typed. The first of these rules that matches anything applies:
 *
 *   1. the name or the mangled name, exactly;
 *   2. the name without its parameters, or also without leading namespaces: Tree::insert;
 *   3. a shell pattern: 'sqlite3Btree*';
 *   4. the name as a table shortened it: 'std::map<...>::find(...)';
 *   5. a Rust closure, by the name of its function. It is also added to the other matches, unless
 *      exactly one function is wanted.
 *
 * NAME@PLACE keeps only functions whose module or source file has PLACE as its last part.
 */
#pragma once
#include "profile/profile.h"

/* Sets matches[f] for each function found. If there is none, the error lists near matches. */
struct error *profile_match_functions(const struct profile *profile, const char *query,
				      bool *matches);

/* As above, for exactly one function. If there are several, the error lists them. */
struct error *profile_find_function(const struct profile *profile, const char *query,
				    uint32_t *function);

/* A function's name, shortened to `columns` if that still picks it alone. To be freed. */
char *function_query(const struct profile *profile, uint32_t function, size_t columns);
