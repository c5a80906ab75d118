#include "engine/cpu/switch_rate.h"

#include <sys/resource.h>

#include "base/sys.h"

/* Switches per sampling period. The gap keeps a thread from changing sides at every verdict. */
enum { HIGH_FROM = 4, HIGH_UNTIL = 2, VERDICT_NS = 16 * NS_PER_MS };

bool switch_rate_is_high(struct switch_rate *rate, uint64_t clock_ns, uint64_t period_ns)
{
	struct rusage usage;
	bool was_high = rate->clock_ns < rate->high_until_ns;
	uint64_t span_ns = clock_ns - rate->clock_ns;
	if (span_ns < MAX(VERDICT_NS, 4 * period_ns) ||
	    sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return was_high;
	uint64_t switches = usage.ru_nvcsw + usage.ru_nivcsw;
	bool is_high = (switches - rate->switches) * period_ns >
		       (was_high ? HIGH_UNTIL : HIGH_FROM) * span_ns;
	if (is_high && !was_high)
		rate->patience_ns = rate->patience_ns ? 4 * rate->patience_ns : VERDICT_NS;
	if (is_high)
		rate->high_until_ns = clock_ns + rate->patience_ns;
	rate->switches = switches;
	rate->clock_ns = clock_ns;
	return clock_ns < rate->high_until_ns;
}
