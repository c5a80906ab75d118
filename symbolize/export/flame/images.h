/* A process has one image for each program that it executed. The last one names it. */
#pragma once
#include "profile/profile.h"

/* For each of profile.processes, the last image of the same process. To be freed. */
uint32_t *last_images(const struct profile *profile);

/* For each thread, to be freed. A main thread outlives an exec, which gives it a new name. */
const char **thread_names_after_exec(const struct profile *profile, const uint32_t *last_image);
