/* What to say about the part of a run that the samples do not cover. */
#pragma once
#include "profile/profile.h"

/* From 0 to 1; 1 if there was nothing to cover. */
double coverage_share(const struct coverage *coverage);

/* Where the figures are of more than the filters kept: " in the whole run". Else "". */
const char *coverage_scope_text(const struct profile *profile);

/* Fills `order` with the causes that have weight, heaviest first, and returns their number. */
size_t coverage_causes(const struct coverage *coverage, enum cause order[CAUSES]);

/* The CPU time of all processes that is in no total: rotated out, and not asked for. */
uint64_t profile_rotated_cpu_ns(const struct profile *profile);
uint64_t profile_paused_cpu_ns(const struct profile *profile);

/* Adds the notices. */
void explain_coverage(struct profile *profile);
