/* A growing buffer in the encodings that scanner.h reads. Empty when zeroed. */
#pragma once
#include "base/memory.h"
#include "symbols/scanner.h"

typedef VECTOR(uint8_t) byte_writer;

static inline void write_raw(byte_writer *out, const void *data, size_t size)
{
	while (out->capacity - out->count < size)
		out->at = vector_grow(out->at, &out->capacity, 1);
	if (size)
		memcpy(out->at + out->count, data, size);
	out->count += size;
}

static inline void write_fixed(byte_writer *out, uint64_t value, size_t size)
{
	write_raw(out, &value, size);
}

static inline void write_uleb(byte_writer *out, uint64_t value)
{
	uint8_t bytes[10];
	write_raw(out, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

static inline struct byte_span written_span(const byte_writer *out)
{
	return (struct byte_span){out->at, out->count};
}
