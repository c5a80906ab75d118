/* pprof's profile.proto, compressed with gzip and fully named, so that it needs no binaries. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* Samples carry the labels process, pid, thread, tid and, under psamp_label(), label. */
void pprof_write(FILE *out, const struct profile *profile);
