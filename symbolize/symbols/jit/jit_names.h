/* Looks addresses up in the generated code of one process. symbols.h has the queries. */
#pragma once
#include "symbols/scanner.h"
#include "symbols/symbols.h"

/* Those of abi/saved_names.h and abi/map_times.h. Any may be empty. */
struct jit_files {
	struct byte_span perf_map, map_times, jitdump;
};

/* The files must outlive the result. NULL if they list no code. */
struct jit_names *jit_names_new(struct jit_files files);

void jit_names_free(struct jit_names *names);
