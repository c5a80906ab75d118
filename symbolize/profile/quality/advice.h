/* Turns what quality.c measured into notices, each with its remedy. */
#pragma once
#include "profile/quality/findings.h"

void advise(struct profile *profile, const struct findings *findings);

/* Why some or all of a process's threads took the timer, to be freed; NULL if none did. */
char *engine_reason(const struct profile_process *process);
