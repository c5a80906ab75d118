#include "self/process.h"

#include <string.h>

#include "base/sys.h"
#include "base/text.h"

struct process process = {.first_cwd = "."};

void process_begin(void)
{
	process.pid = sys(SYS_getpid);
	process.parent_pid = sys(SYS_getppid);
	process.start_ns = clock_ns(CLOCK_MONOTONIC);
	process.start_realtime_ns = clock_ns(CLOCK_REALTIME);
	process.cpu_at_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	process.random = hash_mix(process.random ^ process.pid, process.start_realtime_ns);
}

uint64_t process_period_ns(void)
{
	return NS_PER_S / process.settings.frequency;
}

bool process_wants_event(const char *name)
{
	return event_list_find(process.settings.events, name, strlen(name)) >= 0;
}

bool process_is_ours(void)
{
	/* A sandbox that forbids the question hardly allows new processes. */
	long pid = sys(SYS_getpid);
	return pid == process.pid || (pid < 0 && process.pid);
}
