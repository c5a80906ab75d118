#include "capture/cap/liveness.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/sys.h"
#include "base/text.h"

#define DAY_NS (NS_PER_S * 24 * 3600)

enum { NS_PER_CLOCK_TICK = 10 * NS_PER_MS, START_TIME_FIELD = 22 };

/* The link names the inode, and is cheaper to read than to follow. */
uint64_t pid_namespace_of(const char *proc)
{
	char path[48], link[32] = {0};
	FORMAT(path, "%s/ns/pid", proc);
	sys(SYS_readlinkat, AT_FDCWD, path, link, sizeof link - 1);
	const char *digits = text_after(link, "pid:[") ?: "";
	return text_number(&digits, 10);
}

/* On CLOCK_BOOTTIME; 0 if unknown. */
static uint64_t born_ns(int pid)
{
	char text[512];
	FORMAT(text, "/proc/%d/stat", pid);
	long fd = sys(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	long size = sys(SYS_pread64, fd, text, sizeof text - 1, 0);
	sys(SYS_close, fd);
	text[MAX(size, 0)] = 0;
	/* The second field is the name, which may hold anything. */
	const char *at = text + MAX(size, 0);
	while (at > text && *at != ')')
		at--;
	for (int field = 2; *at && field < START_TIME_FIELD; at++)
		field += *at == ' ';
	return text_number(&at, 10) * NS_PER_CLOCK_TICK;
}

/* A restarted container gives out the same ids again, often in a namespace of the same number. */
static bool is_pid_gone(const struct log_header *header)
{
	if (sys(SYS_tgkill, header->pid, header->pid, 0) == -ESRCH)
		return true;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC),
		 suspended_ns = clock_ns(CLOCK_BOOTTIME) - now_ns;
	bool has_rebooted = header->end_ns > now_ns;
	return now_ns && (has_rebooted || born_ns(header->pid) > header->start_ns + suspended_ns);
}

bool log_has_ended(int fd, const struct log_header *header, uint64_t own_namespace)
{
	if (header->state == LOG_EXITED || header->state == LOG_DETACHED)
		return true;
	if (header->is_locked)
		return sys(SYS_flock, fd, LOCK_SH | LOCK_NB) == 0;
	if (header->pid_namespace == own_namespace)
		return is_pid_gone(header);
	uint64_t end_ns = header->start_realtime_ns + (header->end_ns - header->start_ns);
	return header->state != LOG_RUNNING || clock_ns(CLOCK_REALTIME) > end_ns + DAY_NS;
}
