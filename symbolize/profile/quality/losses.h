/* What the recorder could not record, and the files that could not be named. */
#pragma once
#include "profile/profile.h"

/* Adds a notice for each to the profile. */
void note_what_is_missing(struct profile *profile);

/* Samples that were taken and not recorded, for one cause or for LOG_LOSS_CAUSES: all. */
uint64_t profile_lost(const struct profile *profile, unsigned cause);

/* The first process with that enum log_flags set, or NULL. */
const struct profile_process *process_with_flag(const struct profile *profile, unsigned flag);
