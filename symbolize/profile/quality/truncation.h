/* Why stacks are incomplete. A remedy is given only for a cause that the recording shows. */
#pragma once
#include "profile/quality/findings.h"

/* Sets profile.too_deep_weight. It must see the stacks before any frame is folded. */
void measure_too_deep(struct profile *profile);

bool has_many_truncated(const struct findings *findings);

/* Adds the notices. */
void explain_truncation(struct profile *profile, const struct findings *findings);
