#include "base/time_namespace.h"

#include <fcntl.h>

#include "base/sys.h"
#include "base/text.h"

/* The kernel gives its first namespaces fixed inodes. */
#define MACHINE_NAMESPACE "time:[4026531834]"

static bool has_unshared;

static bool is_in_namespace(const char *proc)
{
	char path[48], link[32] = {0};
	FORMAT(path, "%s/ns/time", proc);
	return sys(SYS_readlinkat, AT_FDCWD, path, link, sizeof link - 1) > 0 &&
	       !text_after(link, MACHINE_NAMESPACE);
}

static int64_t next_number(const char **at)
{
	while (**at == ' ')
		++*at;
	bool is_negative = **at == '-';
	*at += is_negative;
	int64_t number = text_number(at, 10);
	return is_negative ? -number : number;
}

/* The file starts like "monotonic  -500  0": a name, seconds and nanoseconds. */
int64_t time_namespace_offset_ns(const char *proc)
{
	if (!is_in_namespace(proc))
		return 0;
	char path[48], text[64] = {0};
	FORMAT(path, "%s/timens_offsets", proc);
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	sys(SYS_pread64, fd, text, sizeof text - 1, 0);
	sys(SYS_close, fd);
	const char *at = text;
	while (*at && *at != ' ')
		at++;
	int64_t seconds = next_number(&at);
	return seconds * (int64_t)NS_PER_S + next_number(&at);
}

int64_t time_namespace_find(void)
{
	return monotonic_offset_ns = time_namespace_offset_ns("/proc/self");
}

void time_namespace_note_unshare(void)
{
	has_unshared = true;
}

void time_namespace_after_fork(void)
{
	if (has_unshared)
		time_namespace_find();
	has_unshared = false;
}

struct clock_mark time_namespace_before_setns(void)
{
	uint64_t realtime_ns = clock_ns(CLOCK_REALTIME);
	return (struct clock_mark){realtime_ns, clock_ns(CLOCK_MONOTONIC)};
}

/* No namespace shifts the real time. Its readings enclose the other two, so it has gone further. */
void time_namespace_after_setns(struct clock_mark before)
{
	uint64_t step_ns = clock_ns(CLOCK_MONOTONIC) - before.monotonic_ns;
	if (step_ns > clock_ns(CLOCK_REALTIME) - before.realtime_ns)
		monotonic_offset_ns += (int64_t)step_ns;
}
