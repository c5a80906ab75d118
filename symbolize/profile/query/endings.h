/* How processes ended, and whether that lets two profiles be compared. */
#pragma once
#include "profile/profile.h"

enum ending_kind {
	ENDING_UNKNOWN, /* the log does not say, or another image replaced this one */
	ENDING_EXIT,
	ENDING_SIGNAL,
	ENDING_KILLED,	 /* it is gone without having exited, and nobody saw by which signal */
	ENDING_OPEN,	 /* it has not exited: it still runs, or was killed */
	ENDING_DETACHED, /* it outlived its recording from outside */
};

struct ending {
	enum ending_kind kind;
	unsigned code; /* the exit status or the signal */
};

struct ending process_ending(const struct profile_process *process);

/* Such as "exit status 0" or "killed by SIGSEGV", and how many other processes failed. To be freed.
 */
char *endings_summary(const struct profile *profile);

/* Says why, if a run failed or the runs ended in different ways. Unknown endings pass. */
struct error *endings_compare(const struct profile *before, const struct profile *after);
