#include "export/gzip.h"

#include <libdeflate.h>

#include "base/memory.h"

enum { COMPRESSION_LEVEL = 3 };

void gzip_write(FILE *out, const void *bytes, size_t size)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	if (!compressor)
		out_of_memory();
	size_t room = libdeflate_gzip_compress_bound(compressor, size);
	AUTO_FREE void *packed = xmalloc(room);
	fwrite(packed, 1, libdeflate_gzip_compress(compressor, bytes, size, packed, room), out);
	libdeflate_free_compressor(compressor);
}
