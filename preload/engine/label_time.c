#include "engine/label_time.h"

#include "base/sys.h"
#include "base/text.h"
#include "self/process.h"
#include "self/record.h"

enum { SETS = 1024, WAYS = 8, TIME_BITS = 40, WORTH_A_RECORD_NS = 50000 };

#define MOST_NS ((UINT64_C(1) << TIME_BITS) - 1)

/*
 * For all threads, the time of labels that have ended since their latest sample: bits of the
 * label's hash, above nanoseconds. A label that is pushed out gets less time, and never more.
 */
LARGE static _Atomic uint64_t unlogged[SETS][WAYS];

/* The process id keeps a forked child from its parent's entries. */
static uint64_t hash_label(const char *label)
{
	return hash_mix(hash_name(0, label), process.pid);
}

static bool is_entry_of(uint64_t entry, uint64_t hash)
{
	return entry && !((entry ^ hash) & ~MOST_NS);
}

static void keep_time(uint64_t hash, uint64_t ns)
{
	_Atomic uint64_t *set = unlogged[hash % SETS], *place = set + hash_mix(hash, ns) % WAYS;
	for (size_t i = 0; i < WAYS; i++) {
		uint64_t entry = set[i];
		while (is_entry_of(entry, hash))
			if (atomic_compare_exchange_weak(
				    &set[i], &entry, entry + MIN(ns, MOST_NS - (entry & MOST_NS))))
				return;
		place = entry ? place : &set[i];
	}
	*place = (hash & ~MOST_NS) | MIN(ns, MOST_NS);
}

static uint64_t take_time(uint64_t hash)
{
	_Atomic uint64_t *set = unlogged[hash % SETS];
	uint64_t ns = 0;
	for (size_t i = 0; i < WAYS; i++) {
		uint64_t entry = set[i];
		if (is_entry_of(entry, hash) && atomic_compare_exchange_strong(&set[i], &entry, 0))
			ns += entry & MOST_NS;
	}
	return ns;
}

/* The time since the previous call, which may have been made by a signal handler or the watcher. */
static uint64_t count_until(struct thread *thread, uint64_t now_ns)
{
	uint64_t counted_ns = atomic_exchange(&thread->label_counted_ns, now_ns);
	return now_ns - MIN(counted_ns, now_ns);
}

void label_time_change(struct thread *thread)
{
	const char *label = label_text(&thread->log.given_label);
	thread->label_set_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t ns = count_until(thread, thread->label_set_ns);
	if (*label)
		keep_time(hash_label(label), ns);
}

static void log_label_time(struct thread *thread)
{
	char label[LABEL_BYTES] = "";
	if (!label_copy(&thread->log.given_label, label))
		return;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), counted_ns = thread->label_counted_ns;
	/* As for the later samples of a batch. */
	if (counted_ns != thread->label_set_ns && now_ns < counted_ns + WORTH_A_RECORD_NS)
		return;
	uint64_t ns = count_until(thread, now_ns) + take_time(hash_label(label));
	writer_label_time(&own_log, &thread->log, now_ns, ns);
}

void record_time_sample(struct thread *thread, const struct sample *sample,
			const struct stack *stack)
{
	if (thread->label_set_ns)
		log_label_time(thread);
	record_sample(&thread->log, sample, stack);
}
