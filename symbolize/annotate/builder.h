/* Makes the annotation of one function from a profile. */
#pragma once
#include "annotate/annotation.h"

/* The profile must outlive the result. Needs no profile.samples. */
struct annotation *annotation_new(const struct profile *profile, uint32_t function,
				  const struct annotation_options *options);

void annotation_free(struct annotation *annotation);
