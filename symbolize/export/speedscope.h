/* speedscope's own format: one sampled profile for each thread, in order of time. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

void speedscope_write(FILE *out, const struct profile *profile);
