#pragma once
#include "profile/quality/findings.h"

/* Notices about what a recording from outside the process cannot show. */
void explain_outside(struct profile *profile, const struct findings *findings);
