/* Functions that neither their name nor their file's name tells apart. */
#pragma once
#include "profile/profile.h"

/* Sets profile_function.label. */
void label_namesakes(struct profile *profile);
