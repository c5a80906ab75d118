/* A run is a process and all its descendants. */
#pragma once
#include "profile/load/recorded_logs.h"

/*
 * Sorts the logs from index `first` on, which came from path, keeps those of the runs that the
 * options ask for, and links them to each other.
 */
struct error *runs_choose(struct recording *recording, size_t first, const char *path,
			  const struct profile_options *options);
