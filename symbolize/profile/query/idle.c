#include "profile/query/idle.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "profile/query/totals.h"
#include "profile/units.h"

enum wait {
	WORKS, /* running, or waiting for a CPU, a lock or data */
	DOZES, /* in a call that both event loops and slow requests wait in */
	PARKS, /* until another thread or process has something for it */
	WAITS,
};

/* The higher it is, the surer we are that the thread has nothing to do. */
enum rank { BUSY, DOZING_MAIN_THREAD, DOZING, PARKED, RANKS };

enum { MOSTLY_PERCENT = 50, NEARLY_ALWAYS_PERCENT = 95, LEAST_REST_PERCENT = 5 };

static enum wait wait_in(const struct profile_function *function)
{
	static const struct {
		const char *call;
		enum wait wait;
	} calls[] = {
		{"accept*", PARKS},    {"wait4", PARKS},	 {"waitid", PARKS},
		{"pause", PARKS},      {"rt_sigsuspend", PARKS}, {"rt_sigtimedwait", PARKS},
		{"*poll", DOZES},      {"epoll_*wait*", DOZES},	 {"*select*", DOZES},
		{"*nanosleep", DOZES}, {"io_*getevents", DOZES}, {"io_uring_enter", DOZES},
	};
	char call[32];
	if (function->kind != FUNCTION_PSEUDO ||
	    sscanf(function->name, "[syscall %31[^]]", call) != 1)
		return WORKS;
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (!fnmatch(calls[i].call, call, 0))
			return calls[i].wait;
	return WORKS;
}

/* An enum wait for each sample. */
static uint8_t *sort_samples(const struct profile *profile)
{
	AUTO_FREE uint8_t *by_function = xcalloc(profile->functions.count, 1);
	for (size_t i = 0; i < profile->functions.count; i++)
		by_function[i] = wait_in(&profile->functions.at[i]);
	uint8_t *waits = xcalloc(profile->samples.count, 1);
	for (size_t i = 0; i < profile->samples.count; i++) {
		uint32_t node = profile->samples.at[i].node;
		uint8_t wait = by_function[node_frame(profile, node)->function];
		waits[i] = wait && node_activity(profile, node) == LOG_BLOCKED ? wait : WORKS;
	}
	for (size_t i = 0; i < profile->lock_uses.count; i++) {
		struct lock_use use = profile->lock_uses.at[i];
		if (!profile->locks.at[use.lock].kind->is_exclusive)
			waits[use.sample] = PARKS;
	}
	return waits;
}

struct thread_time {
	uint64_t by_wait[WAITS];
	enum rank rank;
};

static enum rank rank_of(const struct profile *profile, const struct profile_thread *thread,
			 const uint64_t *by_wait)
{
	bool is_main = thread->tid == profile->processes.at[thread->process].pid;
	if (percent(by_wait[PARKS], thread->weight) >=
	    (is_main ? NEARLY_ALWAYS_PERCENT : MOSTLY_PERCENT))
		return PARKED;
	if (thread->holds_awaited_mutex ||
	    percent(by_wait[PARKS] + by_wait[DOZES], thread->weight) < NEARLY_ALWAYS_PERCENT)
		return BUSY;
	return is_main ? DOZING_MAIN_THREAD : DOZING;
}

static bool is_idle(enum rank rank, enum wait wait, enum rank least)
{
	return rank >= least && (wait == PARKS || (wait == DOZES && rank != PARKED));
}

static uint64_t idle_weight(const struct thread_time *times, size_t count, enum rank least)
{
	uint64_t weight = 0;
	for (size_t i = 0; i < count; i++)
		for (enum wait wait = DOZES; wait < WAITS; wait++)
			weight += is_idle(times[i].rank, wait, least) ? times[i].by_wait[wait] : 0;
	return weight;
}

bool *profile_idle_samples(const struct profile *profile)
{
	size_t count = profile->threads.count;
	AUTO_FREE uint8_t *waits = sort_samples(profile);
	AUTO_FREE struct thread_time *times = xcalloc(count, sizeof *times);
	for (size_t i = 0; i < profile->samples.count; i++)
		times[profile->samples.at[i].thread].by_wait[waits[i]] +=
			profile->samples.at[i].weight;
	uint64_t longest = 0;
	for (size_t i = 0; i < count; i++) {
		times[i].rank = rank_of(profile, &profile->threads.at[i], times[i].by_wait);
		longest = MAX(longest, profile->threads.at[i].weight);
	}
	/* A program that only sleeps or polls is slow for that very reason. */
	enum rank least = DOZING_MAIN_THREAD;
	while (least < RANKS && percent(profile->total_weight - idle_weight(times, count, least),
					longest) < LEAST_REST_PERCENT)
		least++;
	if (!idle_weight(times, count, least))
		return NULL;
	bool *idle = xcalloc(profile->samples.count, sizeof *idle);
	for (size_t i = 0; i < profile->samples.count; i++)
		idle[i] = is_idle(times[profile->samples.at[i].thread].rank, waits[i], least);
	return idle;
}
