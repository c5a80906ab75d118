/* What alloc counts, and how much of the growth in resident memory that explains. */
#pragma once
#include "profile/profile.h"

/* Adds the notice. */
void explain_heap_scope(struct profile *profile);
