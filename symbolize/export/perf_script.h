/* The text that `perf script -F +pid` prints for a recording with call graphs. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/*
 * The periods of the records add up to the profile's total. Many readers count records instead, so
 * a sample that stands for several periods is written as several records.
 */
void perf_script_write(FILE *out, const struct profile *profile);
