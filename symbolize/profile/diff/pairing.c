#include "profile/diff/pairing.h"

#include <string.h>

#define SEVERAL (PROFILE_NONE - 1)

static uint32_t *without_partners(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

struct pairing pairing_new(size_t before_count, size_t after_count)
{
	return (struct pairing){
		.partner = {without_partners(before_count), without_partners(after_count)},
	};
}

void pairing_free(struct pairing *pairing)
{
	free(pairing->partner[BEFORE]);
	free(pairing->partner[AFTER]);
	string_pool_free(&pairing->keys);
	vector_free(&pairing->holders);
}

void pairing_offer(struct pairing *pairing, enum side side, uint32_t item, char *key)
{
	if (key && pairing->partner[side][item] == PROFILE_NONE) {
		uint32_t id = intern_id(&pairing->keys, key);
		if (id == pairing->holders.count)
			*vector_add(&pairing->holders) =
				(struct key_holders){{PROFILE_NONE, PROFILE_NONE}};
		uint32_t *holder = &pairing->holders.at[id].item[side];
		*holder = *holder == PROFILE_NONE ? item : SEVERAL;
	}
	free(key);
}

void pairing_settle(struct pairing *pairing)
{
	for (size_t i = 0; i < pairing->holders.count; i++) {
		const uint32_t *item = pairing->holders.at[i].item;
		if (item[BEFORE] >= SEVERAL || item[AFTER] >= SEVERAL)
			continue;
		pairing->partner[BEFORE][item[BEFORE]] = item[AFTER];
		pairing->partner[AFTER][item[AFTER]] = item[BEFORE];
	}
	pairing->holders.count = 0;
	string_pool_free(&pairing->keys);
}
