/* What quality.c measures. */
#pragma once
#include "profile/profile.h"

/* Shares run from 0 to 1, by weight, and are 0 without samples. */
struct quality {
	uint64_t by_activity[LOG_BLOCKED + 1];
	uint64_t sampled, unattributed; /* together, the profile's weight */
	double complete_stacks, inferred_stacks, gap_stacks;
	double named_frames; /* inlined frames and pseudo-frames do not count */
};

/* Code without names, as shares by weight. Few frames may hold nearly all of the time. */
struct unnamed {
	double frames; /* of all frames */
	double leaves; /* of all samples: those that end in it */
};

struct findings {
	struct quality quality;
	uint64_t truncated;	  /* the weight of incomplete stacks */
	uint32_t last_frame;	  /* where most of them stop; PROFILE_NONE if most have no frame */
	uint64_t stackless;	  /* system time that is in quality.sampled, but has no stack */
	struct unnamed generated; /* outside any file */
	struct unnamed stripped;  /* in the module that has most, though its file was found */
	uint32_t stripped_module;
};
