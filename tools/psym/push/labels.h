/* The labels of pushed samples. A store makes a series of each set, so there is no pid or tid. */
#pragma once
#include "psym/push/options.h"

enum { LABEL_HOST, LABEL_PROCESS, LABEL_THREAD, LABEL_LABEL, OWN_LABELS };

/* A label that is not to be sent has an empty text. */
struct own_labels {
	struct pprof_label at[OWN_LABELS];
};

/* Unless most_series is 0, sets of labels past that many become [other]. */
struct own_labels labels_of_thread(const struct push_options *options,
				   const struct profile *profile, uint32_t thread,
				   size_t most_series);

/* The same for equal labels. To be freed. */
char *labels_key(const struct own_labels *labels);
