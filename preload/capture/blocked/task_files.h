/*
 * What /proc tells about a process's threads. For one thread only, whose descriptor table
 * is its own: files stay open.
 */
#pragma once
#include "capture/target.h"

enum { OPEN_TASK_FILES = 128, CACHED_PAGES = 16, CACHED_PAGE_BYTES = 4096 };

struct task_files {
	const struct target *target;
	int memory_tid; /* a thread that outlives this; an ended main thread has no memory */
	struct task_file {
		int tid; /* 0 if it is not open */
		int fd;
	} positions[OPEN_TASK_FILES], delays[OPEN_TASK_FILES], memory;
	uint64_t page_addrs[CACHED_PAGES];
	char text[8 << 10];
	uint8_t pages[CACHED_PAGES][CACHED_PAGE_BYTES];
};

/* Forgets any files that were open. */
void task_files_init(struct task_files *files, const struct target *target, int memory_tid);

/* Calls visit with the id of each thread. */
void task_files_visit(const struct target *target, void (*visit)(void *context, int tid),
		      void *context);

struct task_position {
	long syscall; /* -1 if it is blocked outside one */
	uint64_t arguments[3];
	uint64_t sp, pc;
};

enum task_state {
	TASK_RUNNABLE, /* or gone */
	TASK_BLOCKED,
	TASK_HIDDEN, /* the kernel does not let us see */
};

/* Fills position for a blocked thread. */
enum task_state task_files_position(struct task_files *files, int tid,
				    struct task_position *position);

/* The time that it has waited for a CPU so far, without a wait in progress. */
bool task_files_delay(struct task_files *files, int tid, uint64_t *delay_ns);

bool task_files_name(struct task_files *files, int tid, char name[16]);

struct task_status {
	uint64_t rights; /* a hash of its ids, groups, capabilities and seccomp state */
	uint64_t thread_count;
	uint64_t descriptor_room;
	bool has_ended;
};

bool task_files_status(struct task_files *files, int tid, struct task_status *status);

/* The status that an ended main thread passed to exit. */
int task_files_exit_code(struct task_files *files, int tid);

/*
 * Copies memory that may be unmapped at any moment. Pages are cached until task_files_forget. files
 * is a struct task_files.
 */
bool task_files_memory(void *files, uint64_t address, void *buffer, size_t size);
void task_files_forget(struct task_files *files);
