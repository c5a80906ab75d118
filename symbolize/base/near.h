/*
 * "Did you mean": the candidates closest to a word that matched nothing.
 *
 *   struct near_matches near = {.word = typed};
 *   for (...) near_offer(&near, candidate);
 *   AUTO_FREE char *remedy = near_remedy(&near, "run psym --help");
 */
#pragma once
#include <stddef.h>

enum { NEAR_MAX_MATCHES = 5 };

struct near_matches {
	const char *word;
	size_t count;
	struct {
		const char *text;
		size_t distance;
	} best[NEAR_MAX_MATCHES];
};

/* Keeps candidate if it is a few edits from the word or contains it. Earlier offers win ties. */
void near_offer(struct near_matches *near, const char *candidate);

/* Likewise, but it is `compared` that must be near the word. */
void near_offer_as(struct near_matches *near, const char *compared, const char *candidate);

/* "did you mean a, b or c?", or a copy of `otherwise` if nothing was near. To be freed. */
char *near_remedy(const struct near_matches *near, const char *otherwise);
