/* Tasks that a runtime parks by itself are no threads, so wall time does not show their waits. */
#pragma once
#include "profile/profile.h"

void note_hidden_waits(struct profile *profile);
