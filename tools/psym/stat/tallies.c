#include "psym/stat/tallies.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "psym/launch/trial.h"

void tallies_add_known(tallies *list, const char *name, uint64_t count)
{
	struct tally tally = {.count = count, .running_share = 1};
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
	struct tally tally = {.counter = *counter};
	struct perf_event_attr copies[MAX_CORE_KINDS];
	int result = 0;
	for (size_t i = 0, count = core_kinds_expand(&attr, copies); i < count; i++) {
		if ((result = try_event(copies[i])))
			continue;
		long fd = syscall(SYS_perf_event_open, &copies[i], 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd < 0)
			result = errno;
		else
			tally.fds[tally.fd_count++] = (int)fd;
	}
	if (tally.fd_count)
		result = 0;
	tally.obstacle = needs_kernel && result == EACCES
				 ? "it happens in the kernel, where this user may not count"
				 : trial_refusal(result);
	*vector_add(list) = tally;
}

/* Each event runs only on its own kind of core, so they are added up before they are scaled. */
static void read_tally(struct tally *tally)
{
	struct reading {
		uint64_t count, enabled_ns, running_ns;
	} one, sum = {0};
	while (tally->fd_count) {
		int fd = tally->fds[--tally->fd_count];
		if (read(fd, &one, sizeof one) == sizeof one)
			sum = (struct reading){sum.count + one.count,
					       MAX(sum.enabled_ns, one.enabled_ns),
					       sum.running_ns + one.running_ns};
		close(fd);
	}
	if (!sum.running_ns) {
		tally->obstacle = "it never had a turn at the processor's counters";
		return;
	}
	bool is_exact = sum.running_ns >= sum.enabled_ns;
	tally->running_share = is_exact ? 1 : (double)sum.running_ns / (double)sum.enabled_ns;
	tally->count = is_exact ? sum.count : (uint64_t)((double)sum.count / tally->running_share);
}

void tallies_read(tallies *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->at[i].fd_count)
			read_tally(&list->at[i]);
}

const struct tally *tallies_find(const tallies *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->at[i].counter.name, name))
			return &list->at[i];
	return NULL;
}
