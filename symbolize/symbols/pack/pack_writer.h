/* Makes the file that pack.h reads. */
#pragma once
#include <stdio.h>

#include "symbols/pack/byte_writer.h"
#include "symbols/pack/pack.h"
#include "symbols/symbols.h"

/* Empty when zeroed. */
struct pack_writer {
	byte_writer content;
};

void pack_add_log(struct pack_writer *writer, const char *log_name, struct byte_span log);

/* Adds the JIT maps saved for that log, if there are any, without a jitdump's machine code. */
void pack_add_jit_maps(struct pack_writer *writer, struct symbolizer *symbolizer,
		       const char *log_name);

/* Adds the answers of a request that has been resolved. */
void pack_add_names(struct pack_writer *writer, const struct module_request *request);

/* Compresses and writes the pack, and frees the writer. The caller checks out for errors. */
struct error *pack_finish(struct pack_writer *writer, FILE *out, uint64_t *file_size);
