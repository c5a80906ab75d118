#include "psym/stat/tallies.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "psym/launch/trial.h"

void tallies_add_known(tallies *list, const char *name, uint64_t count)
{
	struct tally tally = {.count = count, .running_share = 1, .fd = -1};
	snprintf(tally.counter.name, sizeof tally.counter.name, "%s", name);
	*vector_add(list) = tally;
}

void tallies_add_event(tallies *list, const struct counter *counter)
{
	bool needs_kernel = counter->kind == COUNTER_IN_KERNEL;
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = counter->type,
		.config = counter->config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.exclude_kernel = !needs_kernel,
		.exclude_hv = 1,
	};
	struct tally tally = {*counter, .fd = -1};
	int result = try_event(attr);
	if (!result) {
		tally.fd =
			(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
		result = tally.fd < 0 ? errno : 0;
	}
	tally.obstacle = needs_kernel && result == EACCES
				 ? "it happens in the kernel, where this user may not count"
				 : trial_refusal(result);
	*vector_add(list) = tally;
}

void tallies_read(tallies *list)
{
	for (struct tally *tally = list->at; tally < list->at + list->count; tally++) {
		struct {
			uint64_t count, enabled_ns, running_ns;
		} reading;
		if (tally->fd < 0)
			continue;
		if (read(tally->fd, &reading, sizeof reading) == sizeof reading &&
		    reading.running_ns) {
			tally->running_share =
				(double)reading.running_ns / (double)reading.enabled_ns;
			tally->count =
				reading.running_ns == reading.enabled_ns
					? reading.count
					: (uint64_t)((double)reading.count / tally->running_share);
		} else {
			tally->obstacle = "it never had a turn at the processor's counters";
		}
		close(tally->fd);
		tally->fd = -1;
	}
}

const struct tally *tallies_find(const tallies *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->at[i].counter.name, name))
			return &list->at[i];
	return NULL;
}
