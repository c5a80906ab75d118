/* From a runtime's label for a piece of code to a function, a file and a line. */
#pragma once
#include "symbols/pool.h"
#include "symbols/scanner.h"
#include "symbols/symbols.h"

/* A label of no known shape becomes the function's name as it stands. */
struct source_frame jit_frame(struct pool *pool, struct byte_span label);
