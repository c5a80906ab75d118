#include "profile/query/idle.h"

#include <sys/param.h>

#include "profile/query/own_code.h"
#include "profile/query/totals.h"
#include "profile/query/wait_purpose.h"
#include "profile/units.h"

/* The higher it is, the surer we are that the thread has nothing to do. */
enum rank { BUSY, PAUSING_MAIN_THREAD, PAUSING, AWAITING_WORK, RANKS };

enum {
	HOLDER_PERCENT = 10,
	MOSTLY_PERCENT = 50,
	NEARLY_ALWAYS_PERCENT = 90,
	LEAST_SPARE_THREADS = 2
};
/* Of the longest thread. */
enum { LONG_LIVED_PERCENT = 25, LEAST_BESIDE_PERCENT = 5, LEAST_REST_PERCENT = 1 };
#define SEVERAL_FUNCTIONS (PROFILE_NONE - 1)

/* All samples that end in one node. */
struct place {
	struct wait wait;
	uint32_t spare_threads; /* that were never seen in any other function of the program */
};

struct thread_facts {
	uint32_t only_function; /* the innermost of the program's own, in all of its samples */
	uint64_t paused, exit_awaited;
	bool pauses; /* some of its samples have one of those ranks */
};

struct judge {
	const struct profile *profile;
	const uint32_t *nearest_own;
	uint32_t *place_by_sample; /* PROFILE_NONE unless it is blocked */
	VECTOR(struct place) places;
	struct thread_facts *threads;
	uint64_t longest;
};

static void find_places(struct judge *judge, const bool *is_own)
{
	const struct profile *profile = judge->profile;
	const struct lock_use *use = profile->lock_uses.at;
	AUTO_FREE uint64_t *traits = xcalloc(profile->functions.count, sizeof *traits);
	struct wait_reader reader = {profile, is_own, traits};
	struct intmap by_node = {0};
	for (size_t i = 0, uses = 0; i < profile->samples.count; i++) {
		uint32_t node = profile->samples.at[i].node;
		const struct lock_kind *lock =
			uses < profile->lock_uses.count && use[uses].sample == i
				? profile->locks.at[use[uses++].lock].kind
				: NULL;
		judge->place_by_sample[i] = PROFILE_NONE;
		if (node_activity(profile, node) != LOG_BLOCKED)
			continue;
		/* With hidden frames, a wait and the lock taken after it may share a node. */
		uint32_t *place = intmap_slot(&by_node, hash_mix(node, (uintptr_t)lock));
		if (!judge->places.count || *place == INTMAP_NONE) {
			*place = (uint32_t)judge->places.count;
			*vector_add(&judge->places) =
				(struct place){wait_at(&reader, node, lock), 0};
		}
		judge->place_by_sample[i] = *place;
	}
	intmap_free(&by_node);
}

static void study_threads(struct judge *judge)
{
	const struct profile *profile = judge->profile;
	for (size_t i = 0; i < profile->threads.count; i++) {
		judge->threads[i].only_function = PROFILE_NONE;
		judge->longest = MAX(judge->longest, profile->threads.at[i].weight);
	}
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.at[i];
		struct thread_facts *thread = &judge->threads[sample->thread];
		uint32_t own = judge->nearest_own[sample->node], place = judge->place_by_sample[i];
		uint32_t function = own == PROFILE_NONE ? own : node_frame(profile, own)->function;
		if (function != PROFILE_NONE && function != thread->only_function)
			thread->only_function = thread->only_function == PROFILE_NONE
							? function
							: SEVERAL_FUNCTIONS;
		if (place == PROFILE_NONE)
			continue;
		const struct wait *wait = &judge->places.at[place].wait;
		thread->paused += wait->purpose != WAIT_IN_WORK ? sample->weight : 0;
		thread->exit_awaited += wait->purpose == WAIT_FOR_EXIT ? sample->weight : 0;
	}
}

static void count_spare_threads(struct judge *judge)
{
	struct intmap counted = {0};
	for (size_t i = 0; i < judge->profile->samples.count; i++) {
		uint32_t thread = judge->profile->samples.at[i].thread;
		uint32_t place = judge->place_by_sample[i];
		if (place == PROFILE_NONE ||
		    judge->threads[thread].only_function == SEVERAL_FUNCTIONS)
			continue;
		uint32_t *seen = intmap_slot(&counted, pair_key(place, thread));
		judge->places.at[place].spare_threads += *seen == INTMAP_NONE;
		*seen = 0;
	}
	intmap_free(&counted);
}

/*
 * A timer's thread: it lives long, does little else, and keeps no other thread from a mutex.
 * The main thread also starts the program.
 */
static bool only_pauses(const struct judge *judge, uint32_t index, bool is_main)
{
	const struct profile_thread *thread = &judge->profile->threads.at[index];
	return percent(thread->mutex_held_ns, thread->weight) < HOLDER_PERCENT &&
	       percent(thread->weight, judge->longest) >= LONG_LIVED_PERCENT &&
	       percent(judge->threads[index].paused,
		       thread->weight - thread->by_activity[LOG_RUNNABLE]) >=
		       (is_main ? MOSTLY_PERCENT : NEARLY_ALWAYS_PERCENT);
}

static enum rank rank_of(const struct judge *judge, uint32_t index, const struct place *place)
{
	const struct profile_thread *thread = &judge->profile->threads.at[index];
	const struct wait *wait = &place->wait;
	if (wait->purpose == WAIT_FOR_WORK)
		return AWAITING_WORK;
	if (*thread->label) /* the program itself says that this is a request */
		return BUSY;
	bool is_main = thread->tid == judge->profile->processes.at[thread->process].pid ||
		       wait->is_in_java_main;
	bool is_in_loop = wait->depth <= 1, is_spare = place->spare_threads >= LEAST_SPARE_THREADS;
	bool pauses = is_in_loop && only_pauses(judge, index, is_main), awaits_work = false;
	switch (wait->purpose) {
	case WAIT_FOR_EVENTS:
		awaits_work = wait->named_depth <= (wait->is_in_runtime ? 1 : EVENT_LOOP_DEPTH);
		break;
	case WAIT_FOR_EXIT:
		awaits_work = is_in_loop || (is_main && percent(judge->threads[index].exit_awaited,
								thread->weight) >= MOSTLY_PERCENT);
		break;
	case WAIT_FOR_RESULT:
		pauses &= is_main;
		break;
	case WAIT_ON_QUEUE:
		awaits_work = is_spare || (is_in_loop && !is_main);
		break;
	case WAIT_ON_CONDITION:
		awaits_work = (is_spare && !wait->is_in_runtime) || (is_in_loop && !is_main);
		break;
	case WAIT_ON_SEMAPHORE: /* it may serve as a lock */
		awaits_work = is_spare || (!wait->depth && !is_main);
		pauses &= is_main;
		break;
	case WAIT_IN_POLL: /* so does any read with a timeout, except in a library's own thread */
		pauses &= !wait->depth && !wait->is_in_runtime;
		break;
	case WAIT_IN_SLEEP:
		break;
	default:
		return BUSY;
	}
	return awaits_work ? AWAITING_WORK
	       : !pauses   ? BUSY
	       : is_main   ? PAUSING_MAIN_THREAD
			   : PAUSING;
}

/*
 * The lowest rank that is set apart. A program that does little but sleep is slow for that very
 * reason, so a pause is harmless only beside the program's own code in other threads.
 */
static enum rank least_idle_rank(const struct judge *judge, const uint8_t *ranks)
{
	uint64_t by_rank[RANKS] = {0}, beside = 0;
	for (size_t i = 0; i < judge->profile->samples.count; i++) {
		const struct profile_sample *sample = &judge->profile->samples.at[i];
		by_rank[ranks[i]] += sample->weight;
		if (ranks[i] == BUSY && !judge->threads[sample->thread].pauses &&
		    judge->nearest_own[sample->node] != PROFILE_NONE)
			beside += sample->weight;
	}
	if (percent(beside, judge->longest) >= LEAST_BESIDE_PERCENT)
		return PAUSING_MAIN_THREAD;
	if (percent(beside + by_rank[PAUSING_MAIN_THREAD], judge->longest) >= LEAST_BESIDE_PERCENT)
		return PAUSING;
	uint64_t rest = judge->profile->total_weight - by_rank[AWAITING_WORK];
	return percent(rest, judge->longest) >= LEAST_REST_PERCENT ? AWAITING_WORK : RANKS;
}

bool *profile_idle_samples(const struct profile *profile)
{
	size_t count = profile->samples.count;
	AUTO_FREE bool *is_own = profile_own_functions(profile);
	AUTO_FREE uint32_t *nearest_own = profile_nearest_own(profile, is_own);
	AUTO_FREE uint32_t *place_by_sample = xcalloc(count, sizeof *place_by_sample);
	AUTO_FREE struct thread_facts *threads = xcalloc(profile->threads.count, sizeof *threads);
	struct judge judge = {profile, nearest_own, place_by_sample, .threads = threads};
	find_places(&judge, is_own);
	study_threads(&judge);
	count_spare_threads(&judge);
	AUTO_FREE uint8_t *ranks = xcalloc(count, 1);
	for (size_t i = 0; i < count; i++) {
		uint32_t thread = profile->samples.at[i].thread;
		if (place_by_sample[i] != PROFILE_NONE)
			ranks[i] = rank_of(&judge, thread, &judge.places.at[place_by_sample[i]]);
		threads[thread].pauses |= ranks[i] == PAUSING || ranks[i] == PAUSING_MAIN_THREAD;
	}
	vector_free(&judge.places);
	enum rank least = least_idle_rank(&judge, ranks);
	bool *idle = NULL;
	for (size_t i = 0; i < count; i++) {
		if (ranks[i] < least)
			continue;
		idle = idle ? idle : xcalloc(count, sizeof *idle);
		idle[i] = true;
	}
	return idle;
}
