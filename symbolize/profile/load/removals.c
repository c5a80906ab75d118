#include "profile/load/removals.h"

#include <sys/param.h>

#include "base/intmap.h"

static uint64_t bounded_sum(uint64_t a, uint64_t b)
{
	return MIN(a + MIN(b, (uint64_t)INT64_MAX), (uint64_t)INT64_MAX);
}

/* Each folder, and each user in it, has a tally of its own. */
struct log_removals recording_removals(const struct recording *recording)
{
	const struct recorded_log *logs = recording->logs.at;
	struct intmap latest = {0};
	for (uint32_t i = 0; i < recording->logs.count; i++) {
		const struct log_removals *tally = &logs[i].file.header.removals;
		uint32_t *index = intmap_slot(&latest, tally->first_ns);
		if (*index == INTMAP_NONE || tally->logs > logs[*index].file.header.removals.logs)
			*index = i;
	}
	struct log_removals sum = {0};
	for (uint32_t i = 0; i < recording->logs.count; i++) {
		const struct log_removals *tally = &logs[i].file.header.removals;
		if (!tally->logs || intmap_get(&latest, tally->first_ns) != i)
			continue;
		sum.until_ns = MAX(sum.until_ns, bounded_sum(0, tally->until_ns));
		sum.logs = bounded_sum(sum.logs, tally->logs);
		sum.cpu_ns = bounded_sum(sum.cpu_ns, tally->cpu_ns);
	}
	intmap_free(&latest);
	return sum;
}
