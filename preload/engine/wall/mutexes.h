/*
 * Finds out what threads do while they hold a mutex that others wait for. glibc's mutexes name
 * their owner, so a thread that stands still with its id there is certain to hold it.
 */
#pragma once
#include "capture/blocked/task_files.h"
#include "engine/wall/account.h"

void mutexes_start(void);
void mutexes_after_fork(void);

/* The futex word on which a blocked thread waits; 0 if there is none. */
uint64_t awaited_futex(const struct task_position *position);

/* In the watcher, for a thread that it has just found blocked. */
void mutexes_note_waiter(const struct task_position *position, const struct stack *stack,
			 uint64_t now_ns);

/* In the watcher, for one that is still blocked there. */
void mutexes_renew(uint64_t futex, uint64_t now_ns);

/*
 * In the watcher, with the account's lock: the thread is in its wait, and was last seen gap_ns
 * before. Unless has_run, only mutexes that it is already believed to hold are looked at.
 */
void mutexes_sample_blocked(struct account *account, uint64_t gap_ns, bool has_run);

/* In the thread's signal handler. */
void mutexes_sample_running(struct account *account, const ucontext_t *context, uint64_t now_ns);
