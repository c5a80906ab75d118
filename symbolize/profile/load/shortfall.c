#include "profile/load/shortfall.h"

#include <stdbool.h>

#include "base/intmap.h"
#include "base/memory.h"

struct sums {
	double missed_ns, surplus_ns;
};

static uint64_t part_left(uint64_t part, double whole, double taken)
{
	if (taken == 0)
		return part;
	return taken < whole ? (uint64_t)((double)part * (1 - taken / whole)) : 0;
}

static void offset_in_groups(struct shortfall *images, size_t count, bool is_by_program)
{
	AUTO_FREE struct sums *sums = xcalloc(count + 1, sizeof *sums);
	struct intmap firsts = {0};
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *first = intmap_slot(&firsts, is_by_program ? images[i].program : 0);
		if (*first == INTMAP_NONE)
			*first = i;
		sums[*first].missed_ns += (double)images[i].missed_ns;
		sums[*first].surplus_ns += (double)images[i].surplus_ns;
	}
	for (struct shortfall *image = images; image < images + count; image++) {
		struct sums group = sums[intmap_get(&firsts, is_by_program ? image->program : 0)];
		image->missed_ns = part_left(image->missed_ns, group.missed_ns, group.surplus_ns);
		image->surplus_ns = part_left(image->surplus_ns, group.surplus_ns, group.missed_ns);
	}
	intmap_free(&firsts);
}

void shortfalls_offset(struct shortfall *images, size_t count)
{
	offset_in_groups(images, count, true);
	offset_in_groups(images, count, false);
}
