#include "profile/query/sample_order.h"

uint32_t *samples_by_thread(const struct profile *profile)
{
	AUTO_FREE size_t *next = xcalloc(profile->threads.count + 1, sizeof *next);
	for (size_t i = 0; i < profile->samples.count; i++)
		next[profile->samples.at[i].thread + 1]++;
	for (size_t i = 1; i < profile->threads.count; i++)
		next[i] += next[i - 1];
	uint32_t *order = xcalloc(profile->samples.count, sizeof *order);
	for (uint32_t i = 0; i < profile->samples.count; i++)
		order[next[profile->samples.at[i].thread]++] = i;
	return order;
}
