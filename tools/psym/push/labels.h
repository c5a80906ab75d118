/* The labels of pushed samples. A store makes a series of each set, so there is no pid or tid. */
#pragma once
#include "psym/push/options.h"

/* Returns the set's number in pprof. */
uint32_t push_labels(struct pprof *pprof, const struct push_options *options,
		     const struct profile *profile, uint32_t thread);
