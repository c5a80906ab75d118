/* Keeps recording through the host's dropping of rights, and keeps us within its sandbox. */
#pragma once
#include <linux/filter.h>
#include <stdbool.h>
#include <sys/types.h>

#define SAME_USER ((uid_t)-1)

/*
 * Does now what may soon be impossible: loads libunwind, identifies all modules, saves their names
 * and makes room in the log. If the process is about to become user, it provides that user with
 * subfolders and, if the change is for good, gives it the log.
 */
void confinement_prepare(uid_t user, bool for_good);

/* Afterwards: gives the room back if the log turns out to be still within reach. */
void confinement_settle(void);

/* After the host has changed `ulimit -i`. */
void confinement_apply_signal_limit(void);

/* Stops for good under ltrace, which kills a threaded program that gets any signal. */
void confinement_before_first_thread(void);

/* Before the host installs a seccomp filter; NULL for strict mode. Returns a handle for below. */
int confinement_add_filter(const struct sock_fprog *filter);
void confinement_filter_done(int handle, bool was_installed);
