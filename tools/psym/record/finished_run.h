/* What psym record does with a run once its command has ended. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "psym/launch/child.h"

struct finished_run {
	size_t process_count; /* 0 if the run left no log */
	size_t running_count; /* of those, the ones that outlive the command */
};

/*
 * With take_jit_maps, the /tmp/perf-PID.map of each ended process moves into the recording. end is
 * NULL if there was no command.
 */
struct finished_run finish_run(const char *folder, const char *run_id, bool take_jit_maps,
			       const struct child_end *end);
