/*
 * The strings, mappings, functions and locations of a pprof file. Each is written when it is first
 * needed, so ids have no gaps and come in order, which Parca insists on.
 */
#pragma once
#include "export/protobuf.h"
#include "profile/profile.h"

/* The fields of profile.proto's Profile. */
enum { TOP_SAMPLE_TYPE = 1, TOP_SAMPLE, TOP_MAPPING, TOP_LOCATION, TOP_FUNCTION, TOP_STRING };
enum { TOP_TIME = 9, TOP_DURATION, TOP_PERIOD_TYPE, TOP_PERIOD };

struct pprof_tables {
	const struct profile *profile;
	struct message top; /* the file so far */
	struct string_pool strings;
	struct intmap mapping_ids, function_ids, chains;
	VECTOR(uint32_t) location_ids; /* by chain; 0 until it is written */
	uint32_t location_count, truncated_id;
};

void pprof_tables_start(struct pprof_tables *tables, const struct profile *profile,
			uint32_t main_module);
void pprof_tables_free(struct pprof_tables *tables);

/* NULL counts as "". */
uint32_t pprof_string(struct pprof_tables *tables, const char *raw);

/* An address with its whole chain of inlined frames. Moves *node on to that chain's caller. */
uint32_t pprof_location(struct pprof_tables *tables, uint32_t *node);

uint32_t pprof_truncated_location(struct pprof_tables *tables);
