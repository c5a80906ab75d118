#include "psym/attach/rings.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/time_namespace.h"

/* For users whom no limit binds, on machines with many processors. */
enum { MOST_BYTES = 128 << 20 };

typedef VECTOR(int) cpu_list;

/* Not our own affinity: the recorded threads have theirs. The file reads like "0-3,8". */
static cpu_list online_cpus(void)
{
	cpu_list cpus = {0};
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	FILE *file = fopen("/sys/devices/system/cpu/online", "re");
	if (!file || getline(&line, &size, file) < 0)
		line = xformat("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	if (file)
		fclose(file);
	char *at = line;
	do {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;
		while (first <= last)
			*vector_add(&cpus) = (int)first++;
	} while (*at++ == ',');
	return cpus;
}

size_t online_cpu_count(void)
{
	cpu_list cpus = online_cpus();
	vector_free(&cpus);
	return cpus.count;
}

int open_perf_event(struct perf_event_attr attr, pid_t tid, int cpu)
{
	attr.size = sizeof attr;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int64_t clock_offset_ns;

void perf_clock_start(void)
{
	clock_offset_ns = time_namespace_find();
}

uint64_t perf_clock_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - (uint64_t)clock_offset_ns;
}

int ring_map(struct ring *ring, size_t size)
{
	void *page = mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fd, 0);
	if (page == MAP_FAILED)
		return errno == EPERM ? RING_NO_LOCKED_MEMORY : errno;
	ring->page = page;
	ring->size = size;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	close(ring->fd);
}

static void unmap_all(struct ring_set *set)
{
	while (set->rings.count)
		ring_unmap(&set->rings.at[--set->rings.count]);
}

/* An event of our own holds each ring, which therefore outlives any recorded thread. */
static int map_all(struct ring_set *set, const cpu_list *cpus, size_t size, bool wakes_at_each)
{
	struct perf_event_attr holder = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.watermark = 1,
		.wakeup_watermark = wakes_at_each ? 1 : (uint32_t)size / 2,
	};
	int error = 0;
	for (size_t i = 0; i < cpus->count && !error; i++) {
		struct ring ring = {cpus->at[i], open_perf_event(holder, 0, cpus->at[i]), NULL, 0};
		error = ring.fd < 0 ? errno : ring_map(&ring, size);
		*vector_add(&set->rings) = ring;
	}
	if (error)
		unmap_all(set);
	return error;
}

int ring_set_map(struct ring_set *set, size_t least, size_t most, bool wakes_at_each)
{
	cpu_list cpus = online_cpus();
	while (most > least && most * cpus.count > MOST_BYTES)
		most /= 2;
	int error = RING_NO_LOCKED_MEMORY;
	for (; most >= least && (error == RING_NO_LOCKED_MEMORY || error == ENOMEM); most /= 2)
		error = map_all(set, &cpus, most, wakes_at_each);
	vector_free(&cpus);
	return error;
}

int events_open(event_list *events, const struct ring_set *set, struct perf_event_attr attr,
		pid_t tid)
{
	attr.inherit = 1;
	for (size_t i = 0; i < set->rings.count; i++) {
		int fd = open_perf_event(attr, tid, set->rings.at[i].cpu);
		if (fd < 0)
			return errno;
		*vector_add(events) = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, set->rings.at[i].fd))
			return errno;
	}
	return 0;
}

void events_prune(struct ring_set *set)
{
	size_t count = set->events.count;
	AUTO_FREE struct pollfd *states = xcalloc(count + 1, sizeof *states);
	for (size_t i = 0; i < count; i++)
		states[i].fd = set->events.at[i];
	if (poll(states, count, 0) <= 0)
		return;
	set->events.count = 0;
	for (size_t i = 0; i < count; i++)
		if (states[i].revents & POLLHUP)
			close(states[i].fd);
		else
			set->events.at[set->events.count++] = states[i].fd;
}

void events_disable(const struct ring_set *set)
{
	for (size_t i = 0; i < set->events.count; i++)
		ioctl(set->events.at[i], PERF_EVENT_IOC_DISABLE, 0);
}

void events_close(event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		close(events->at[i]);
	vector_free(events);
	*events = (event_list){0};
}

void ring_set_free(struct ring_set *set)
{
	events_close(&set->events);
	unmap_all(set);
	vector_free(&set->rings);
	*set = (struct ring_set){0};
}
