#include "symbols/elf/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/memory.h"

enum {
	MAX_RATIO = 1032, /* the most that zlib can reach; real sections reach about 10 */
	SMALL_SIZE = 16 << 20,
	MAX_XZ_SIZE = 256 << 20,
};

/* Plain malloc: a size that a file claims must not end the program. */
static void *allocate_output(struct byte_span input, uint64_t size)
{
	if (!size || (size > SMALL_SIZE && size / MAX_RATIO > input.size))
		return NULL;
	return malloc(size);
}

void *inflate_zlib(struct byte_span input, uint64_t size)
{
	void *output = allocate_output(input, size);
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	bool ok = output && state &&
		  libdeflate_zlib_decompress(state, input.data, input.size, output, size, NULL) ==
			  LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(state);
	if (ok)
		return output;
	free(output);
	return NULL;
}

void *inflate_zstd(struct byte_span input, uint64_t size)
{
	void *output = allocate_output(input, size);
	if (output && ZSTD_decompress(output, size, input.data, input.size) == size)
		return output;
	free(output);
	return NULL;
}

void *inflate_xz(struct byte_span input, size_t *size)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_XZ_SIZE, 0);
	stream.next_in = input.data;
	stream.avail_in = input.size;
	uint8_t *output = NULL;
	for (size_t room = 1 << 20; result == LZMA_OK && room <= MAX_XZ_SIZE; room *= 2) {
		output = xrealloc(output, room, 1);
		stream.next_out = output + stream.total_out;
		stream.avail_out = room - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return output;
	free(output);
	return NULL;
}
