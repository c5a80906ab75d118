/* What the rest of this folder may ask of a symbolizer, beyond symbols.h. */
#pragma once
#include "symbols/locate/search_paths.h"
#include "symbols/pack/pack.h"

/* One of a log's files of JIT names, from its folder or pack. The symbolizer owns it. */
struct byte_span symbolizer_jit_file(struct symbolizer *symbolizer, const char *log_name,
				     enum pack_kind kind);
