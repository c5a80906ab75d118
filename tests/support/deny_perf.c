/*
 * Runs a command under a seccomp filter for perf_event_open.
 *
 *   deny_perf CMD...          the call fails with EPERM, as under Docker's default profile
 *   deny_perf --kill CMD...   the call kills the process, as under systemd's SystemCallFilter
 *   deny_perf --memory CMD... refuses process_vm_readv instead, as Yama does for a stranger
 *   deny_perf --probe         installs nothing; succeeds if this process can have a perf event
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf_filter.h"

static int probe(void)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.exclude_kernel = 1,
	};
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
}

static int install_filter(unsigned call, unsigned action)
{
	struct sock_filter code[] = CALL_FILTER(call, action);
	struct sock_fprog program = {sizeof code / sizeof *code, code};
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--probe"))
		return probe();

	int kills = argc > 1 && !strcmp(argv[1], "--kill");
	int hides_memory = argc > 1 && !strcmp(argv[1], "--memory");
	char **command = argv + 1 + kills + hides_memory;
	if (!*command) {
		fputs("usage: deny_perf [--kill | --memory] CMD...\n", stderr);
		return 125;
	}
	if (install_filter(hides_memory ? SYS_process_vm_readv : SYS_perf_event_open,
			   kills ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM)) {
		perror("deny_perf: seccomp");
		return 125;
	}
	execvp(*command, command);
	perror(*command);
	return 127;
}
