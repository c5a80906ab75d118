/* The languages whose functions cannot be read. */
#pragma once
#include "profile/profile.h"

/* Adds a notice for each of their interpreters that has a good part of the profile. */
void note_unread_interpreters(struct profile *profile);
