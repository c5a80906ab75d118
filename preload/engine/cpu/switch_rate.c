#include "engine/cpu/switch_rate.h"

#include <sys/resource.h>

#include "base/sys.h"

/* The CPU time between switches at which they are often. */
enum { OFTEN_NS = 400000, FIRST_PATIENCE_NS = 16 * NS_PER_MS, MOST_PATIENCE_NS = 1 << 30 };

void switch_rate_update(struct switch_rate *rate, uint64_t cpu_ns, uint64_t period_ns)
{
	struct rusage usage;
	if (sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return;
	uint64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;
	/* Who asks for a higher rate has accepted its cost. */
	uint64_t often = (cpu_ns - rate->cpu_ns) / MIN(OFTEN_NS, period_ns * 2 / 5) + 1;
	uint64_t recent = switches - rate->switches;
	enum switch_level level = (recent > often) + (recent > 2 * often);
	if (level > rate->level)
		rate->patience_ns =
			MIN(MAX(4 * rate->patience_ns, FIRST_PATIENCE_NS), MOST_PATIENCE_NS);
	if (level >= rate->level || cpu_ns >= rate->held_until_ns) {
		rate->level = level;
		rate->held_until_ns = cpu_ns + rate->patience_ns;
	}
	rate->has_slept = (uint64_t)usage.ru_nvcsw != rate->sleeps;
	rate->cpu_ns = cpu_ns;
	rate->switches = switches;
	rate->sleeps = usage.ru_nvcsw;
}
