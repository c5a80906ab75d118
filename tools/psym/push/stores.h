/* What each kind of destination accepts, and one attempt to hand it a profile. */
#pragma once
#include "psym/push/answer.h"
#include "psym/push/labels.h"

/* A store's default limits, with a margin. 0 means none. */
struct store_limits {
	size_t bytes; /* before compression; a profile is closed once it has reached this */
	size_t entries, series;
	uint32_t depth;
	uint64_t bytes_per_second;
	uint64_t age_ns, ahead_ns;
};

const struct store_limits *store_limits(enum store_kind store);

/* An event under the names that the stores know it by. */
struct profile_type {
	char name[128], sample_type[128], period_type[128];
};

struct profile_type profile_type_of(const char *event);

/* Whether a tag must travel as a label of each sample, because the request cannot express it. */
bool store_puts_tag_in_samples(enum store_kind store, const struct pprof_label *tag);

/*
 * Parca discards the labels of samples, so it gets a file for each set of labels, all in one
 * request. The others get one file, whose samples carry the labels.
 */
struct series {
	struct own_labels labels; /* only for Parca */
	char *pprof;
	size_t size;
};

struct upload {
	const struct profile_type *type;
	uint64_t start_ns, end_ns; /* real time */
	uint64_t serial;	   /* differs between uploads, and between recordings */
	VECTOR(struct series) series;
	size_t plain_size;
};

struct error *store_start(const struct push_options *options);
struct answer store_send(const struct push_options *options, const struct upload *upload);
