/* The Firefox Profiler's "processed profile", with a timeline for each thread. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

void firefox_write(FILE *out, const struct profile *profile);
