/* The examinations of psym doctor. Each adds what it finds to a list. */
#pragma once
#include "base/error.h"
#include "base/memory.h"

enum verdict {
	VERDICT_OK,
	VERDICT_LIMITED, /* recording works, but not all of it */
	VERDICT_FAILED,	 /* nothing of use would be recorded */
};

struct finding {
	const char *topic;
	enum verdict verdict;
	struct error *text; /* what was found, and the remedy if there is one */
};

typedef VECTOR(struct finding) findings;

static inline void add_finding(findings *list, const char *topic, enum verdict verdict,
			       struct error *text)
{
	*vector_add(list) = (struct finding){topic, verdict, text};
}

/* What the kernel and the sandbox allow. Safe under a seccomp filter that kills. */
void examine_system(findings *list);

/* Records a short shell loop and reads it back. Leaves the recorder's variables set. */
void examine_by_trial(findings *list, const char *library);
