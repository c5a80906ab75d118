#include "profile/diff/drift.h"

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

/* The functions that were measured well enough to have a say. */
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
	return poll;
}

/* Near 1 for every precise vote: one hot function must not outvote two smaller ones. */
static double say_of(struct vote vote)
{
	const double precise = 0.05;
	return 1 / (1 + vote.variance / (precise * precise));
}

/* How many votes agree with `change`; their mean goes to *mean. */
static double support_for(const struct poll *poll, double change, double *mean)
{
	const double tolerance = 0.03;
	double support = 0, sum = 0;
	for (size_t i = 0; i < poll->votes.count; i++) {
		struct vote vote = poll->votes.at[i];
		double distance =
			pow(vote.change - change, 2) / (vote.variance + tolerance * tolerance);
		double agreement = say_of(vote) * exp(-distance / 2);
		support += agreement;
		sum += agreement * vote.change;
	}
	*mean = support > 0 ? sum / support : change;
	return support;
}

/* The change that most votes agree on. "None" has a head start, and no lone vote beats it. */
static double commonest_change(const struct poll *poll)
{
	double strongest = 0, mean, commonest = 0;
	for (size_t i = 0; i < poll->votes.count; i++)
		strongest = fmax(strongest, say_of(poll->votes.at[i]));
	double most = fmax(support_for(poll, 0, &mean) + strongest / 2, 1.05 * strongest);
	for (size_t i = 0; i < poll->votes.count; i++) {
		double support = support_for(poll, poll->votes.at[i].change, &mean);
		if (support > most) {
			most = support;
			commonest = mean;
		}
	}
	return commonest;
}

/* Widens the scatter until two votes in three lie within one standard deviation, as they should. */
static double estimate_scatter(const struct poll *poll, double centre, double scatter)
{
	enum { FEWEST_VOTES = 8 };
	const double widest = 0.1, step = 0.0025;
	while (poll->votes.count >= FEWEST_VOTES && scatter < widest) {
		double inside = 0, all = 0;
		for (size_t i = 0; i < poll->votes.count; i++) {
			struct vote vote = poll->votes.at[i];
			all += say_of(vote);
			if (pow(vote.change - centre, 2) <= vote.variance + scatter * scatter)
				inside += say_of(vote);
		}
		if (3 * inside >= 2 * all)
			break;
		scatter += step;
	}
	return scatter;
}

struct drift estimate_drift(const struct readings sides[SIDES], double least_scatter)
{
	const double stands_out = 2.5, fewest_witnesses = 0.1;
	struct poll poll = take_poll(sides);
	double centre = commonest_change(&poll);
	struct drift drift = {.scatter = estimate_scatter(&poll, centre, least_scatter)};
	vector_free(&poll.votes);

	/* The centre tells which functions changed for themselves; the sum of the rest is exact. */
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
