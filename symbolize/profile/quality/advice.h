/* Turns what quality.c measured into notices, each with its remedy. */
#pragma once
#include "profile/quality/quality.h"

/* Code without names, as shares by weight. Few frames may hold nearly all of the time. */
struct unnamed {
	double frames; /* of all frames */
	double leaves; /* of all samples: those that end in it */
};

struct findings {
	struct quality quality;
	uint32_t last_reached;	  /* the function in which most broken stacks stop, if any */
	bool stops_at_no_frame;	  /* most broken stacks have no frame at all */
	struct unnamed generated; /* outside any file */
	struct unnamed stripped;  /* in the module that has most, though its file was found */
	uint32_t stripped_module;
};

void advise(struct profile *profile, const struct findings *findings);
