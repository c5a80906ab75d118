/* Folded stacks, the input of flamegraph.pl: "main;parse;read 1003". */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* Weights are microseconds for time, else the event's own unit. Needs no profile.samples. */
void folded_write(FILE *out, const struct profile *profile);
