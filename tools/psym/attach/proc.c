#include "psym/attach/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/log_format.h"
#include "base/clock.h"
#include "base/intmap.h"

/* From the kernel's sched.h, and the fields of stat as proc(5) numbers them. */
enum { PF_EXITING = 4, PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };
enum { STATE_FIELD = 3, PARENT_FIELD = 4, FLAGS_FIELD = 9, START_FIELD = 22 };
enum { PERMITTED_FIELD = 35, EXIT_FIELD = 52 };

bool pid_list_has(const pid_list *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->at[i] == pid)
			return true;
	return false;
}

size_t proc_read(pid_t pid, const char *file, char *buffer, size_t size)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, buffer, size - 1);
	if (fd >= 0)
		close(fd);
	length = length < 0 ? 0 : length;
	buffer[length] = 0;
	return (size_t)length;
}

static size_t read_task_file(pid_t pid, pid_t tid, const char *file, char *buffer, size_t size)
{
	char path[32];
	snprintf(path, sizeof path, "task/%d/%s", tid, file);
	return proc_read(pid, path, buffer, size);
}

bool proc_read_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
	char text[1024];
	read_task_file(pid, tid, "stat", text, sizeof text);
	/* The name may hold blanks and brackets. */
	char *name = strchr(text, '('), *rest = strrchr(text, ')');
	if (!name || !rest || !rest[1])
		return false;
	*stat = (struct task_stat){.has_ended = rest[2] == 'Z' || rest[2] == 'X'};
	snprintf(stat->name, sizeof stat->name, "%.*s", (int)(rest - name - 1), name + 1);
	uint64_t fields[EXIT_FIELD + 1] = {0};
	rest += 2;
	for (int i = STATE_FIELD; i <= EXIT_FIELD && rest; i++)
		fields[i] = strtoull(strsep(&rest, " "), NULL, 10);
	stat->parent = (pid_t)fields[PARENT_FIELD];
	stat->is_kernel_thread = fields[FLAGS_FIELD] & PF_KTHREAD;
	stat->is_forked = fields[FLAGS_FIELD] & PF_FORKNOEXEC;
	/* Both are 0 for a reader who may not trace it, and the first also while it runs. */
	bool has_status =
		fields[FLAGS_FIELD] & PF_EXITING && (fields[PERMITTED_FIELD] || fields[EXIT_FIELD]);
	stat->wait_status = has_status ? (int)fields[EXIT_FIELD] : LOG_NO_STATUS;
	stat->start_ns = fields[START_FIELD] * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
	return true;
}

int proc_open(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int proc_wait_status(pid_t pid, int pid_fd)
{
	struct task_stat stat;
	if (proc_read_stat(pid, pid, &stat) && stat.wait_status != LOG_NO_STATUS)
		return stat.wait_status;
	/* The kernel's struct pidfd_info and PIDFD_GET_INFO, which older headers lack. */
	enum { INFO_EXIT = 1 << 3 };
	struct {
		uint64_t mask, cgroup;
		uint32_t ids[11];
		int32_t exit_code;
	} info = {.mask = INFO_EXIT};
	return !ioctl(pid_fd, _IOWR(0xff, 11, info), &info) && info.mask & INFO_EXIT
		       ? info.exit_code
		       : LOG_NO_STATUS;
}

long proc_status_number(pid_t pid, const char *key)
{
	char text[16 << 10], start[32];
	proc_read(pid, "status", text, sizeof text);
	snprintf(start, sizeof start, "\n%s:\t", key);
	char *line = strstr(text, start);
	if (!line++)
		return -1;
	*strchrnul(line, '\n') = 0;
	return strtol(strrchr(line, '\t'), NULL, 10);
}

static pid_list list_numbers(const char *folder)
{
	pid_list list = {0};
	DIR *listing = opendir(folder);
	if (!listing)
		return list;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
		if (number > 0)
			*vector_add(&list) = number;
	}
	closedir(listing);
	return list;
}

pid_list proc_threads(pid_t pid)
{
	AUTO_FREE char *folder = xformat("/proc/%d/task", pid);
	pid_list threads = list_numbers(folder);
	/* Only the first thread lingers once it has ended. */
	struct task_stat stat;
	if (threads.count && proc_read_stat(pid, threads.at[0], &stat) && stat.has_ended)
		threads.at[0] = threads.at[--threads.count];
	return threads;
}

void proc_add_descendants(pid_list *processes)
{
	pid_list all = list_numbers("/proc");
	if (!all.count)
		return;
	AUTO_FREE uint32_t *next_sibling = xcalloc(all.count + 1, sizeof *next_sibling);
	struct intmap first_child = {0};
	for (uint32_t i = (uint32_t)all.count; i--;) {
		struct task_stat stat;
		if (all.at[i] == getpid() || pid_list_has(processes, all.at[i]) ||
		    !proc_read_stat(all.at[i], all.at[i], &stat))
			continue;
		uint32_t *first = intmap_slot(&first_child, (uint64_t)stat.parent);
		next_sibling[i] = *first;
		*first = i;
	}
	for (size_t i = 0; i < processes->count; i++)
		for (uint32_t child = intmap_get(&first_child, (uint64_t)processes->at[i]);
		     child != INTMAP_NONE; child = next_sibling[child])
			*vector_add(processes) = all.at[child];
	intmap_free(&first_child);
	vector_free(&all);
}

bool proc_thread_cpu_ns(pid_t pid, pid_t tid, uint64_t *cpu_ns)
{
	char text[64];
	if (!read_task_file(pid, tid, "schedstat", text, sizeof text))
		return false;
	*cpu_ns = strtoull(text, NULL, 10);
	return true;
}

bool proc_process_cpu_ns(pid_t pid, uint64_t *cpu_ns)
{
	clockid_t clock;
	struct timespec time;
	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return false;
	*cpu_ns = (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
	return true;
}
