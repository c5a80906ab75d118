/* Looks addresses up in the generated code of one process. symbols.h has the queries. */
#pragma once
#include "symbols/scanner.h"
#include "symbols/symbols.h"

/* Either file may be empty, and both must outlive the result. NULL if they list no code. */
struct jit_names *jit_names_new(struct byte_span perf_map, struct byte_span jitdump);

void jit_names_free(struct jit_names *names);
