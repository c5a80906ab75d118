/* What the recorder knows about the image that it runs in. Set at start-up and after fork. */
#pragma once
#include <limits.h>
#include <stdatomic.h>

#include "abi/log_format.h"
#include "abi/settings.h"

struct process {
	struct settings settings;
	int pid, parent_pid;
	uint64_t run;
	uint64_t run_start_ns;
	uint64_t start_ns, start_realtime_ns, cpu_at_start_ns;
	uint64_t random;
	uint64_t page_size;
	uint64_t vdso;		  /* its ELF header; 0 if there is none */
	const void *main_headers; /* the program's own program headers */
	size_t main_header_count;
	const char *executable;	    /* as it was given to execve */
	atomic_bool threaded;	    /* whether another task may share the descriptor table */
	bool forked;		    /* whether it runs its parent's image */
	bool inherited_filter;	    /* whether seccomp was in force at the start */
	const char *first_argument; /* in the host's memory */
	size_t command_size;
	char command[1024]; /* arguments, each ending in NUL */
	const char *folder, *first_cwd;
};

extern struct process process;

/* Sets the process id and the clocks' starting values. */
void process_begin(void);

/* The time between two samples of a thread. */
uint64_t process_period_ns(void);

/* That of Linux, as 510 for 5.10. */
unsigned process_kernel_version(void);
bool process_is_in_gvisor(void);

/* Has clock_ns use the vDSO. Not at start-up: the first use costs more than a few calls save. */
void process_find_vdso_clock(void);
void process_avoid_vdso_clock(void);

/* Whether PSAMP_EVENT names it. */
bool process_wants_event(const char *name);

/* False in a child that shares or copied our memory behind our back, as after vfork. */
bool process_is_ours(void);
