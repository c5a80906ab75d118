/* Turns what quality.c measured into notices, each with its remedy. */
#pragma once
#include "profile/quality.h"

struct findings {
	struct quality quality;
	uint32_t last_reached;	  /* the function in which most broken stacks stop, if any */
	uint32_t stripped_module; /* the one with most frames unnamed though it was found, if any */
	double unnamed_stripped;  /* those frames, as a share of all */
	double unnamed_generated; /* likewise for unnamed frames outside any file */
};

void advise(struct profile *profile, const struct findings *findings);
