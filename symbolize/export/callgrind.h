/* For KCachegrind and callgrind_annotate, with costs by instruction and line. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* A call's count is the number of samples that passed through it. Needs no profile.samples. */
void callgrind_write(FILE *out, const struct profile *profile);
