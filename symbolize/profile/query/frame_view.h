/* A profile's tree without the frames that a view hides. Their time goes to the nearest caller. */
#pragma once
#include "profile/profile.h"

struct frame_view {
	struct stack_tree nodes; /* some may have no weight in or below them */
	uint32_t *node_of;	 /* by the profile's node: where its own samples end */
};

/* kept may be NULL, or says for each function that it is shown whatever the view. */
struct frame_view profile_frame_view(const struct profile *profile, enum profile_frames frames,
				     const bool *kept);

void frame_view_free(struct frame_view *view);

/* Whether the view would differ from the profile at all. */
bool profile_hides_frames(const struct profile *profile, enum profile_frames frames);
