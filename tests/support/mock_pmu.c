/*
 * Runs a command as if the processor had counters, each of which counts nanoseconds of CPU time.
 *
 *   mock_pmu FILE CMD...
 *
 * Every request for a hardware event is described by a line in FILE, and then turned into one for
 * the task clock. It takes root to reach into a process that is not dumpable.
 *
 * With MOCK_PMU=TYPE the processor is hybrid, and only events for the PMU of that type count.
 */
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf_filter.h"

static int listen_for_perf(void)
{
	struct sock_filter code[] = PERF_FILTER(SECCOMP_RET_USER_NOTIF);
	struct sock_fprog program = {sizeof code / sizeof *code, code};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &program);
}

static void replace_event(const struct seccomp_notif *request, FILE *notes)
{
	struct perf_event_attr attr;
	struct iovec here = {&attr, PERF_ATTR_SIZE_VER0};
	struct iovec there = {(void *)request->data.args[0], PERF_ATTR_SIZE_VER0};
	if (process_vm_readv((pid_t)request->pid, &here, 1, &there, 1, 0) < 0 ||
	    attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_BREAKPOINT)
		return;
	fprintf(notes, "type=%u config=%#llx %s=%llu exclude_kernel=%d\n", attr.type, attr.config,
		attr.freq ? "freq" : "period", attr.sample_period, (int)attr.exclude_kernel);
	bool counts = attr.config >> 32 == strtoul(getenv("MOCK_PMU") ?: "0", NULL, 10);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = counts ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
	process_vm_writev((pid_t)request->pid, &here, 1, &there, 1, 0);
}

static void serve(int listener, FILE *notes)
{
	struct seccomp_notif request = {0};
	if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 20) != 1 ||
	    ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request))
		return;
	replace_event(&request, notes);
	struct seccomp_notif_resp reply = {request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

int main(int argc, char **argv)
{
	FILE *notes = argc > 2 ? fopen(argv[1], "we") : NULL;
	int listener = notes ? listen_for_perf() : -1, status = 0;
	if (listener < 0) {
		perror("usage: mock_pmu FILE CMD...");
		return 125;
	}
	pid_t child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	while (!waitpid(child, &status, WNOHANG))
		serve(listener, notes);
	fclose(notes);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
