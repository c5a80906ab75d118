/* The logs to read: found in folders and packs, and narrowed to the chosen runs. */
#pragma once
#include "profile/load/recorded_logs.h"

/* Of the options it uses run, all_runs, search and progress. Close it after a failure too. */
struct error *recording_open(const char *const *paths, const struct profile_options *options,
			     struct recording *recording);

/* How many processes of the chosen runs had no room for a log. */
size_t recording_count_lost_logs(const struct recording *recording);

void recording_close(struct recording *recording);
