#pragma once
#include "profile/profile.h"

/* The indexes of the samples, thread by thread, each thread's in order of time. To be freed. */
uint32_t *samples_by_thread(const struct profile *profile);
