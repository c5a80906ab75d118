#include "symbols/pack/pack_writer.h"

#include <zstd.h>

#include "symbols/jit/jit_code.h"
#include "symbols/pack/packed_names.h"
#include "symbols/symbolizer.h"

enum { COMPRESSION_LEVEL = 9 };

static void add_member(struct pack_writer *writer, enum pack_kind kind, const char *name,
		       struct byte_span data)
{
	if (!data.size)
		return;
	write_uleb(&writer->content, kind);
	write_uleb(&writer->content, strlen(name));
	write_raw(&writer->content, name, strlen(name));
	write_uleb(&writer->content, data.size);
	write_raw(&writer->content, data.data, data.size);
}

void pack_add_log(struct pack_writer *writer, const char *log_name, struct byte_span log)
{
	add_member(writer, PACK_LOG, log_name, log);
}

void pack_add_jit_maps(struct pack_writer *writer, struct symbolizer *symbolizer,
		       const char *log_name)
{
	add_member(writer, PACK_PERF_MAP, log_name,
		   symbolizer_jit_file(symbolizer, log_name, PACK_PERF_MAP));
	add_member(writer, PACK_MAP_TIMES, log_name,
		   symbolizer_jit_file(symbolizer, log_name, PACK_MAP_TIMES));
	byte_writer jitdump = {0};
	shorten_jitdump(symbolizer_jit_file(symbolizer, log_name, PACK_JITDUMP), &jitdump);
	add_member(writer, PACK_JITDUMP, log_name, written_span(&jitdump));
	vector_free(&jitdump);
}

void pack_add_names(struct pack_writer *writer, const struct module_request *request)
{
	byte_writer names = {0};
	packed_names_write(&names, request);
	add_member(writer, PACK_NAMES, module_key(request->module).text, written_span(&names));
	vector_free(&names);
}

static struct error *compress_to(FILE *out, struct byte_span content, uint64_t *file_size)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	if (!context)
		return error_new("cannot compress the pack: out of memory");
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	ZSTD_inBuffer input = {content.data, content.size, 0};
	size_t left;
	do {
		char chunk[1 << 16];
		ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
		left = ZSTD_compressStream2(context, &output, &input, ZSTD_e_end);
		*file_size += fwrite(chunk, 1, output.pos, out);
	} while (left && !ZSTD_isError(left));
	ZSTD_freeCCtx(context);
	return left ? error_new("cannot compress the pack: %s", ZSTD_getErrorName(left)) : NULL;
}

struct error *pack_finish(struct pack_writer *writer, FILE *out, uint64_t *file_size)
{
	struct error *error = NULL;
	if (writer->content.count > PACK_MAX_CONTENT) {
		error = error_with_remedy("pack one run at a time, with --run",
					  "the recording is past a pack's limit of 16 GB");
	} else {
		byte_writer header = {0};
		write_raw(&header, PACK_MAGIC, strlen(PACK_MAGIC));
		write_fixed(&header, PACK_VERSION, 4);
		write_fixed(&header, writer->content.count, 8);
		*file_size = fwrite(header.at, 1, header.count, out);
		vector_free(&header);
		error = compress_to(out, written_span(&writer->content), file_size);
	}
	vector_free(&writer->content);
	return error;
}
