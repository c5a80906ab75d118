#include "profile/diff/match_namesakes.h"

#include <inttypes.h>
#include <string.h>

/* From the surest on. */
enum clue { ALL_MOVED_ALIKE, SAME_PLACE, SAME_ORDER, CLUES };

struct holder {
	const char *key;
	uint32_t function, line, column;
};

static int by_key_and_place(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;
	uint64_t a_place = pair_key(a->line, a->column), b_place = pair_key(b->line, b->column);
	return strcmp(a->key, b->key) ?: (a_place > b_place) - (a_place < b_place);
}

static void offer_namesakes(struct pairing *pairing, enum side side, const struct holder *group,
			    size_t count, enum clue clue)
{
	uint64_t shape = count;
	for (size_t i = 0; clue == ALL_MOVED_ALIKE && i < count; i++)
		shape = hash_mix(shape, group[i].line - group->line);
	for (size_t i = 0; i < count; i++) {
		const struct holder *each = &group[i];
		/* Without lines they are one function in several builds, and have no order. */
		pairing_offer(pairing, side, each->function,
			      clue == SAME_PLACE
				      ? xformat("%s\n%u:%u", each->key, each->line, each->column)
				      : xformat("%s\n%" PRIx64 ":%zu", each->key, shape,
						each->line ? i : 0));
	}
}

static void offer_side(const struct profile *profile, char *const *keys, struct pairing *pairing,
		       enum side side, enum clue clue)
{
	AUTO_FREE struct holder *holders = xcalloc(profile->functions.count, sizeof *holders);
	size_t count = 0;
	for (uint32_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		if (keys[i] && pairing->partner[side][i] == PROFILE_NONE)
			holders[count++] = (struct holder){keys[i], i, function->first_line,
							   function->first_column};
	}
	qsort(holders, count, sizeof *holders, by_key_and_place);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !strcmp(holders[end].key, holders[first].key))
			end++;
		offer_namesakes(pairing, side, &holders[first], end - first, clue);
	}
}

void match_by_keys(const struct profile *const profiles[SIDES], char **keys[SIDES],
		   struct pairing *pairing)
{
	for (enum clue clue = 0; clue < CLUES; clue++) {
		for (enum side side = BEFORE; side < SIDES; side++)
			offer_side(profiles[side], keys[side], pairing, side, clue);
		pairing_settle(pairing);
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t i = 0; i < profiles[side]->functions.count; i++)
			free(keys[side][i]);
		free(keys[side]);
	}
}
