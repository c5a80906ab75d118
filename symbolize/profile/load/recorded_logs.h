/* The logs of a recording, and how they belong together. */
#pragma once
#include "log/file.h"
#include "profile/profile.h"

struct recorded_log {
	struct log_input file;
	uint32_t source; /* its folder or pack; logs that were named one by one share a number */
	uint64_t run;	 /* header.run, or the run that it joined */
	/* Indexes of other logs of its run, or PROFILE_NONE: */
	uint32_t previous; /* the image that this one replaced */
	uint32_t parent;   /* the image that its parent ran when it started */
	uint32_t first;	   /* the run's first image; never PROFILE_NONE */
};

struct recording {
	VECTOR(struct recorded_log) logs; /* by source, then by start; never empty */
	VECTOR(const char *) saved_dirs;
	VECTOR(struct pack *) packs;
	struct symbol_search search; /* that of the options, with the two lists above */
	VECTOR(uint64_t) lost_logs;  /* the run of each process that had no room for a log */
	uint32_t run_count;
	bool has_other_runs; /* that were left out unasked */
	struct notices notices;
	struct string_pool strings;
};
