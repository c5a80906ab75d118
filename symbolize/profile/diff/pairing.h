/* Pairs the items of two sides by keys, in rounds from the strictest key on. */
#pragma once
#include "profile/diff/side.h"
#include "profile/profile.h"

struct key_holders {
	uint32_t item[SIDES];
};

struct pairing {
	uint32_t *partner[SIDES]; /* for each item, one of the other side or PROFILE_NONE */
	struct string_pool keys;
	VECTOR(struct key_holders) holders;
};

struct pairing pairing_new(size_t before_count, size_t after_count);
void pairing_free(struct pairing *pairing);

/* Enters an item into the round, unless it has a partner or key is NULL. Frees key. */
void pairing_offer(struct pairing *pairing, enum side side, uint32_t item, char *key);

/* Ends the round: a key with exactly one holder on each side makes a pair. */
void pairing_settle(struct pairing *pairing);
