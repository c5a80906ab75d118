/* Turns samples into the pprof files of an upload. */
#pragma once
#include "psym/push/stores.h"

struct open_file {
	struct pprof *pprof;
	size_t size, entry_count;
};

/* The caller sets the first four, and zeroes the rest. */
struct encoder {
	const struct push_options *options;
	const struct profile *profile;
	struct pprof_head head;
	struct upload *upload; /* its plain_size grows with each sample */
	size_t entry_count;
	VECTOR(struct open_file) files; /* by series */
	struct string_pool series_keys;
	struct intmap series_by_thread, labels_by_thread;
};

void encoder_add(struct encoder *encoder, struct profile_sample sample);

/* Completes the upload, and frees the rest. */
void encoder_finish(struct encoder *encoder);

void upload_free(struct upload *upload);
