/* What /proc says about other processes. Each of them may end at any moment. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

typedef VECTOR(pid_t) pid_list;

enum { TASK_NAME_SIZE = 16 };

struct task_stat {
	char name[TASK_NAME_SIZE];
	pid_t parent;
	bool has_ended; /* it is a zombie */
	bool is_kernel_thread;
	bool is_forked;	   /* it has executed nothing since it was forked */
	int wait_status;   /* LOG_NO_STATUS unless it is ending */
	uint64_t start_ns; /* on CLOCK_BOOTTIME, rounded down to a clock tick */
};

bool pid_list_has(const pid_list *list, pid_t pid);

/* Reads a file such as "cmdline", and adds a NUL. Returns its size; 0 if it cannot be read. */
size_t proc_read(pid_t pid, const char *file, char *buffer, size_t size);

bool proc_read_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* A descriptor for proc_wait_status, to be closed; -1 if there is none. */
int proc_open(pid_t pid);

/*
 * How a process ended, as wait gives it; else LOG_NO_STATUS. Only Linux 6.15 and later still tell
 * once its parent has waited for it.
 */
int proc_wait_status(pid_t pid, int pid_fd);

/* The last number on a line of /proc/PID/status, such as "Tgid"; -1 if there is none. */
long proc_status_number(pid_t pid, const char *key);

/* The threads that have not ended. */
pid_list proc_threads(pid_t pid);

/* Appends the descendants of the listed processes, parents first, and leaves psym out. */
void proc_add_descendants(pid_list *processes);

/* A thread's CPU clock. While it runs, that may be a tick behind. Fails once it has gone. */
bool proc_thread_cpu_ns(pid_t pid, pid_t tid, uint64_t *cpu_ns);

bool proc_process_cpu_ns(pid_t pid, uint64_t *cpu_ns);
