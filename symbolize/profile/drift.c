#include "profile/drift.h"

#include <math.h>

/* One function's self weight. */
struct vote {
	double change;	 /* relative */
	double variance; /* of that */
};

struct poll {
	VECTOR(struct vote) votes;
};

static struct vote vote_of(const struct readings sides[SIDES], size_t item)
{
	struct reading before = sides[BEFORE].mean[item], after = sides[AFTER].mean[item];
	double middle = (before.weight + after.weight) / 2;
	return (struct vote){after.weight / before.weight - 1,
			     (before.variance + after.variance) / (middle * middle)};
}

static int compare_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;
	return (a->change > b->change) - (a->change < b->change);
}

/* The functions that were measured well enough to have a say, by rising change. */
static struct poll take_poll(const struct readings sides[SIDES])
{
	const double worst_error = 0.25, least_share = 0.002;
	struct poll poll = {0};
	for (size_t function = 0; self_item(function) < sides->items; function++) {
		size_t item = self_item(function);
		if (sides[BEFORE].mean[item].weight <=
		    least_share * sides[BEFORE].mean[WHOLE_ITEM].weight)
			continue;
		struct vote vote = vote_of(sides, item);
		if (vote.variance <= worst_error * worst_error)
			*vector_add(&poll.votes) = vote;
	}
	if (poll.votes.count)
		qsort(poll.votes.at, poll.votes.count, sizeof(struct vote), compare_votes);
	return poll;
}

/* Near 1 for every precise vote: one hot function must not outvote two smaller ones. */
static double say_of(struct vote vote)
{
	const double precise = 0.05;
	return 1 / (1 + vote.variance / (precise * precise));
}

/* The weighted median, with one more vote for "no change" that outweighs any single function. */
static double median_change(const struct poll *poll)
{
	double below = 0, above = 0, strongest = 0;
	for (size_t i = 0; i < poll->votes.count; i++) {
		*(poll->votes.at[i].change < 0 ? &below : &above) += say_of(poll->votes.at[i]);
		strongest = fmax(strongest, say_of(poll->votes.at[i]));
	}
	double left = (below + above + 1.01 * strongest) / 2;
	if (fmax(below, above) < left)
		return 0;
	for (size_t i = 0; i < poll->votes.count; i++) {
		struct vote vote = poll->votes.at[below > above ? i : poll->votes.count - 1 - i];
		if ((left -= say_of(vote)) <= 0)
			return vote.change;
	}
	return 0;
}

static bool lies_within(struct vote vote, double centre, double scatter, double deviations)
{
	return fabs(vote.change - centre) <= deviations * sqrt(vote.variance + scatter * scatter);
}

/* Widens the scatter until four votes in five lie where a normal distribution has them. */
static double estimate_scatter(const struct poll *poll, double centre, double scatter)
{
	enum { FEWEST_VOTES = 8 };
	const double widest = 0.1, four_in_five = 1.28;
	while (poll->votes.count >= FEWEST_VOTES && scatter < widest) {
		double inside = 0, all = 0;
		for (size_t i = 0; i < poll->votes.count; i++) {
			struct vote vote = poll->votes.at[i];
			all += say_of(vote);
			inside += say_of(vote) * lies_within(vote, centre, scatter, four_in_five);
		}
		if (inside >= 0.8 * all)
			break;
		scatter += 0.0025;
	}
	return scatter;
}

struct drift estimate_drift(const struct readings sides[SIDES], double least_scatter)
{
	const double stands_out = 2.5, fewest_witnesses = 0.1;
	struct poll poll = take_poll(sides);
	double centre = median_change(&poll);
	struct drift drift = {.scatter = estimate_scatter(&poll, centre, least_scatter)};
	vector_free(&poll.votes);

	/* The median tells which functions changed for themselves; the sum of the rest is exact. */
	double before = 0, after = 0;
	for (size_t function = 0; self_item(function) < sides->items; function++) {
		struct reading a = sides[BEFORE].mean[self_item(function)];
		struct reading b = sides[AFTER].mean[self_item(function)];
		double deviation = sqrt(a.variance + b.variance + pow(drift.scatter * a.weight, 2));
		if (fabs(b.weight - a.weight * (1 + centre)) > stands_out * deviation)
			continue;
		before += a.weight;
		after += b.weight;
	}
	if (before > fewest_witnesses * sides[BEFORE].mean[WHOLE_ITEM].weight) {
		drift.shift = after / before - 1;
		drift.witnesses = before;
	}
	return drift;
}
