/*
 * What /proc tells about this process's other threads. For one thread only, whose descriptor table
 * is its own: files stay open.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In a new thread, before the others. Fails without a /proc that has our own thread ids. */
bool task_files_start(void);

/* Calls visit with the id of each thread. */
void task_visit_all(void (*visit)(int tid));

struct task_position {
	long syscall; /* -1 if it is blocked outside one */
	uint64_t sp, pc;
};

enum task_state {
	TASK_RUNNABLE, /* or gone */
	TASK_BLOCKED,
	TASK_HIDDEN, /* the kernel does not let us see */
};

/* Fills position for a blocked thread. */
enum task_state task_read_position(int tid, struct task_position *position);

/* The time that it has waited for a CPU so far, without a wait in progress. */
bool task_read_delay(int tid, uint64_t *delay_ns);

bool task_read_name(int tid, char name[16]);

struct task_status {
	uint64_t rights; /* a hash of its ids, groups, capabilities and seccomp state */
	uint64_t thread_count;
	uint64_t descriptor_room;
	bool has_ended;
};

bool task_read_status(int tid, struct task_status *status);

/* The status that an ended main thread passed to exit. */
int task_read_exit_code(int tid);

/* Copies memory that may be unmapped at any moment. Pages are kept until task_forget_memory. */
bool task_read_memory(uint64_t address, void *buffer, size_t size);
void task_forget_memory(void);
