/* What the user asked of psym push, checked. */
#pragma once
#include "export/pprof.h"

enum store_kind { STORE_PYROSCOPE, STORE_PARCA, STORE_FOLDER };

struct push_options {
	const char *recording;
	enum store_kind store;
	char *address; /* the URL to post to, without a query; or the folder */
	const char *service;
	VECTOR(struct pprof_label) tags;
	const char *event; /* NULL for all */
	const char *state_folder, *ca_file;
	bool follow;
	uint64_t interval_ns, timeout_ns;
	uint64_t max_age_ns; /* 0 for any age */
	struct profile_options load;
};

/* Each of these exits with a usage error if the text will not do. */
void options_set_destination(struct push_options *options, const char *to, const char *store);
void options_set_service(struct push_options *options, const char *service);
void options_add_tag(struct push_options *options, const char *tag);

bool options_have_tag(const struct push_options *options, const char *key);
