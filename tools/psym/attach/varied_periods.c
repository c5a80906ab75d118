#include "psym/attach/varied_periods.h"

#include <math.h>
#include <sys/param.h>

/* A sample can take 20 µs in a virtual machine. */
enum { SHORTEST_PERIOD_NS = 30000 };

/* 2^64 over the golden ratio: its multiples fill an interval more evenly than chance does. */
#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

struct period_range period_range_for(uint64_t period_ns)
{
	uint64_t most_ns = 2 * MAX(period_ns, SHORTEST_PERIOD_NS);
	return (struct period_range){MAX(SHORTEST_PERIOD_NS, most_ns >> MOST_OCTAVES), most_ns};
}

/* From the top. The last one may be cut short, or empty. */
static struct period_range octave_of(struct period_range range, unsigned index)
{
	return (struct period_range){MAX(range.least_ns, range.most_ns >> (index + 1)),
				     MAX(range.least_ns, range.most_ns >> index)};
}

/* An octave without draws takes after the one above. */
static double mean_uses(const struct period_draws *draws, unsigned index)
{
	while (index && !draws->octaves[index].uses)
		index--;
	return fmax(1, (double)draws->octaves[index].uses /
			       fmax(1, (double)draws->octaves[index].draws));
}

/* The octave that is furthest behind its share gets the draw, as in Sainte-Laguë's method. */
uint64_t period_draw(struct period_draws *draws, struct period_range range, uint64_t seed)
{
	double best = 0;
	for (unsigned i = 0; i < MOST_OCTAVES; i++) {
		struct period_range octave = octave_of(range, i);
		double claim = (double)(octave.most_ns - octave.least_ns) /
			       (draws->octaves[i].expected_uses + mean_uses(draws, i) / 2);
		if (claim > best) {
			best = claim;
			draws->latest = i;
		}
	}
	struct period_range octave = octave_of(range, draws->latest);
	uint64_t fraction = seed + GOLDEN_STEP * draws->octaves[draws->latest].draws++;
	return octave.least_ns + ((octave.most_ns - octave.least_ns) * (fraction >> 40) >> 24);
}

/* If the count itself decided the next draws, they would follow the phases of the program. */
void period_note_uses(struct period_draws *draws, uint64_t count)
{
	draws->octaves[draws->latest].uses += count;
	draws->octaves[draws->latest].expected_uses += mean_uses(draws, draws->latest);
}

/* The sum of 1/k² for all k from first on, to within 1%. */
static double inverse_squares_from(double first)
{
	double x = 1 / first;
	return x + x * x / 2 + pow(x, 3) / 6 - pow(x, 5) / 30;
}

/*
 * The k-th sample falls at age t if the period is t/k. If each weighed its period, samples would
 * thus cover t with a density of t/k² over the range's width, summed over the k that are possible.
 */
uint64_t period_weight_ns(struct period_range range, uint64_t period_ns, uint64_t age_ns)
{
	double period = (double)period_ns, age = period * fmax(1, round((double)age_ns / period));
	double first = ceil(age / (double)range.most_ns),
	       last = floor(age / (double)range.least_ns);
	double density = age * (inverse_squares_from(first) - inverse_squares_from(last + 1)) /
			 (double)(range.most_ns - range.least_ns);
	return (uint64_t)(period / density);
}
