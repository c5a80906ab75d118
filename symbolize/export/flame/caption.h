/* What a flame graph says of where it came from, for those who did not see the command. */
#pragma once
#include "profile/diff/side.h"
#include "profile/profile.h"

struct flame_origin {
	const struct profile_options *options;
	char *const *paths[SIDES]; /* for a comparison; each list ends in NULL */
};

/* The flags that left samples out or changed stacks, as typed; "" if none. To be freed. */
char *flame_filters(const struct flame_origin *origin, const struct profile *profile,
		    bool with_frames);

const char *flame_frames_name(enum profile_frames frames);

/* "old/ → new/"; "" for one profile. To be freed. */
char *flame_sides(const struct flame_origin *origin);
