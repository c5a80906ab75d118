/* pprof's profile.proto, compressed with gzip and fully named, so that it needs no binaries. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* Samples carry the labels process, pid, thread, tid and, under psamp_label(), label. */
void pprof_write(FILE *out, const struct profile *profile);

/* The rest writes chosen samples of a profile, with only the names that those need. */

struct pprof_head {
	const char *sample_type, *period_type;
	uint64_t start_realtime_ns, duration_ns;
	uint32_t main_module; /* the first mapping, or PROFILE_NONE */
	uint32_t max_depth;   /* if not 0, deeper stacks keep their inner end, below [truncated] */
};

struct pprof_label {
	const char *key, *text;
};

struct pprof;

struct pprof *pprof_new(const struct profile *profile, const struct pprof_head *head);

/* Numbers a set of labels, the same for equal sets. Those with an empty text are left out. */
uint32_t pprof_labels(struct pprof *pprof, const struct pprof_label *labels, size_t count);

/* Samples with the same stack and labels become one entry. */
void pprof_add(struct pprof *pprof, uint32_t node, uint32_t labels, uint64_t weight);

size_t pprof_entry_count(const struct pprof *pprof);

/* An upper bound of the size so far, before compression. */
size_t pprof_size(const struct pprof *pprof);

/* Writes it and frees it. */
void pprof_finish(struct pprof *pprof, FILE *out);

/* The busiest program. Only it keeps its addresses, and Go's pprof disassembles nothing else. */
uint32_t pprof_main_module(const struct profile *profile);
