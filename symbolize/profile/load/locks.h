/* Fills profile.locks and profile.lock_uses. */
#pragma once
#include "profile/load/stacks.h"

/* Before the sample is added to builder.samples. */
void locks_note_sample(struct stacks *stacks, const struct log_sample *sample);

/* Once the stacks have names, and before any frame is hidden. */
void locks_identify(struct builder *builder);
