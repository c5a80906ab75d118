/* The pieces of generated code that a runtime has listed, and the readers of such lists. */
#pragma once
#include "symbols/pack/byte_writer.h"

struct jit_code {
	uint64_t runtime_addr, size;
	uint64_t earliest_ns,
		latest_ns;	/* it appeared between these; 0 and UINT64_MAX if unknown */
	struct byte_span name;	/* points into the file; empty where code has moved away */
	struct byte_span lines; /* the body of a jitdump's debug record, if it can be trusted */
};

typedef VECTOR(struct jit_code) jit_code_list;

/* Appends the entries of a perf-PID.map in their order. A cut last line is left out. */
void read_perf_map(struct byte_span content, struct byte_span times, jit_code_list *list);

/* The same for a jit-PID.dump. Returns false if it ends in the middle of a record. */
bool read_jitdump(struct byte_span content, jit_code_list *list);

/* Writes a jitdump with only what read_jitdump uses. */
void shorten_jitdump(struct byte_span content, byte_writer *out);
