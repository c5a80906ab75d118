/* Tells apart the namesakes in one source file, whose lines move when the file is edited. */
#pragma once
#include "profile/diff/pairing.h"

/*
 * Pairs functions that have the same key. keys has one for each function of each side, or NULL, and
 * is freed. A key with several holders pairs them by their places in the file.
 */
void match_by_keys(const struct profile *const profiles[SIDES], char **keys[SIDES],
		   struct pairing *pairing);
