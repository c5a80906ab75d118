#include "engine/counters/choice.h"

#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "engine/perf/ring_event.h"
#include "self/private_fds.h"
#include "self/process.h"
#include "self/record.h"

LARGE struct counter_choice counter_choice;

static bool clock_stands_in;

static uint64_t fixed_period(const struct counter *counter)
{
	return process.settings.period ? MAX(process.settings.period, counter->least_period) : 0;
}

static struct perf_event_attr attr_for(const struct counter *counter, uint64_t config)
{
	struct perf_event_attr attr = {.type = counter->type,
				       .config = config,
				       .sample_type = PERF_SAMPLE_IP,
				       .sample_period = fixed_period(counter) ?: 1};
	if (counter->kind == COUNTER_HARDWARE && !process.settings.period) {
		attr.freq = 1;
		attr.sample_freq = process.settings.frequency;
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	}
	return attr;
}

/* NULL if the counter works. */
static const char *obstacle_to(const struct counter *counter)
{
	if (counter->kind == COUNTER_IN_KERNEL)
		return COUNTER_IN_KERNEL_REASON;
	bool is_faults = counter->kind == COUNTER_FAULTS;
	struct perf_event_attr attr =
		attr_for(counter, is_faults ? PERF_COUNT_SW_PAGE_FAULTS_MIN : counter->config);
	long error = ring_event_try(&attr);
	return error ? ring_event_refusal(error) : NULL;
}

static bool next_counter(const char **list, struct counter *counter)
{
	const char *item;
	size_t length;
	while (event_list_next(list, &item, &length))
		if (event_list_find(BUILT_IN_EVENTS, item, length) < 0 &&
		    counter_find(item, length, counter))
			return true;
	return false;
}

bool counters_need_clock(struct event *clock)
{
	LARGE static char note[NOTE_SIZE];
	struct counter counter;
	char text[NOTE_SIZE];
	const char *obstacle = NULL;
	for (const char *list = process.settings.events; next_counter(&list, &counter);)
		if (counter_is_cycles(&counter))
			obstacle = obstacle_to(&counter);
	if (!obstacle)
		return false;
	FORMAT(text, "%s, so the clock is sampled instead and the unit is seconds", obstacle);
	clock->name = "cycles";
	event_set_status(clock, note, LOG_EVENT_DEGRADED, text);
	event_complain(clock);
	return clock_stands_in = true;
}

static void add_source(struct chosen_counter *chosen, struct perf_event_attr attr)
{
	counter_choice.sources[counter_choice.source_count++] = (struct counter_source){
		chosen, attr,
		.is_paced = chosen->counter.kind == COUNTER_FAULTS && !process.settings.period};
}

static long add_hardware_sources(void *argument)
{
	struct chosen_counter *chosen = argument;
	struct perf_event_attr attr = attr_for(&chosen->counter, chosen->counter.config);
	struct perf_event_attr copies[MAX_CORE_KINDS];
	for (size_t i = 0, count = core_kinds_expand(&attr, copies); i < count; i++)
		add_source(chosen, copies[i]);
	return 0;
}

/*
 * PERF_COUNT_SW_PAGE_FAULTS fires as a fault begins. Its signal would be pending when the kernel
 * comes to retry the fault, which then goes back to user space and begins anew, for ever. The minor
 * and major events fire once the fault is over, just where getrusage counts it.
 */
static void add_sources(struct chosen_counter *chosen)
{
	const struct counter *counter = &chosen->counter;
	if (counter->kind == COUNTER_HARDWARE)
		with_private_fds(add_hardware_sources, chosen);
	if (counter->kind == COUNTER_FAULTS && counter->config & FAULTS_MINOR)
		add_source(chosen, attr_for(counter, PERF_COUNT_SW_PAGE_FAULTS_MIN));
	if (counter->kind == COUNTER_FAULTS && counter->config & FAULTS_MAJOR)
		add_source(chosen, attr_for(counter, PERF_COUNT_SW_PAGE_FAULTS_MAJ));
}

static void choose(const struct counter *counter)
{
	struct chosen_counter *chosen = &counter_choice.counters[counter_choice.counter_count++];
	char text[NOTE_SIZE];
	chosen->counter = *counter;
	chosen->event = (struct event){.name = chosen->counter.name,
				       .unit = LOG_UNIT_COUNT,
				       .period = fixed_period(counter) ?: 1};
	if (!definitions_add_event(&chosen->event))
		return;
	const char *obstacle = obstacle_to(counter);
	if (obstacle) {
		event_set_status(&chosen->event, chosen->note, LOG_EVENT_UNAVAILABLE, obstacle);
		event_complain(&chosen->event);
		return;
	}
	add_sources(chosen);
	if (fixed_period(counter) == process.settings.period)
		return;
	FORMAT(text, "its period was raised to %lu, since a shorter one could stall the program",
	       fixed_period(counter));
	event_set_status(&chosen->event, chosen->note, LOG_EVENT_DEGRADED, text);
	event_complain(&chosen->event);
}

static bool is_chosen(const struct counter *counter)
{
	for (size_t i = 0; i < counter_choice.counter_count; i++)
		if (!strcmp(counter_choice.counters[i].counter.name, counter->name))
			return true;
	return clock_stands_in && counter_is_cycles(counter);
}

bool counters_choose(void)
{
	struct counter counter;
	bool any = false;
	for (const char *list = process.settings.events; next_counter(&list, &counter); any = true)
		if (!is_chosen(&counter) && counter_choice.counter_count < MAX_COUNTERS)
			choose(&counter);
	/* Without counters, the choice's page stays untouched. */
	return any && counter_choice.source_count;
}
