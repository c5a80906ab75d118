/* Drops samples once the names are known, and then all that no sample refers to. */
#pragma once
#include "profile/load/builder.h"

struct error *prune(struct builder *builder);

/* Only the latter. */
void drop_unused(struct profile *profile);

/* Drops the frames that options->frames hides, except those of the functions in focus. */
void prune_frames(struct builder *builder);
