/*
 * What is certain of the callers beyond frames that cannot be unwound. The stack above those also
 * holds the frames of calls that have returned, and a walk from one of them may be complete too. So
 * a frame counts only if its caller does, and that caller's call names its function.
 */
#pragma once
#include "capture/unwind/walk.h"

/* Whether a walk may be tried from this word of the stack. */
bool gap_may_resume_at(struct walk *walk, uint64_t word);

struct certain_callers {
	size_t count;	     /* of the outermost frames */
	uint64_t last_frame; /* the innermost of them; at its function's start if only that is sure
			      */
	bool has_better;     /* it has called some other function than the walk came from */
};

/* Judges the frames from first on of a walk that is complete. */
struct certain_callers gap_certain_callers(struct walk *walk, size_t first);
