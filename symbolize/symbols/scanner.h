/* Bounded reading of little-endian data from files that nobody vouches for. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "abi/varint.h"

struct byte_span {
	const uint8_t *data;
	size_t size;
};

/* After a read past the end, failed stays set and every read gives zero or NULL. */
struct scanner {
	const uint8_t *at, *end;
	bool failed;
};

static inline bool spans_equal(struct byte_span a, struct byte_span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline struct scanner scanner_at(struct byte_span span, uint64_t offset)
{
	if (!span.data || offset > span.size)
		return (struct scanner){.failed = true};
	return (struct scanner){.at = span.data + offset, .end = span.data + span.size};
}

static inline size_t scanner_left(const struct scanner *in)
{
	return (size_t)(in->end - in->at);
}

static inline void scanner_fail(struct scanner *in)
{
	in->at = in->end;
	in->failed = true;
}

/* Consumes size bytes and returns them. */
static inline struct byte_span scan_span(struct scanner *in, uint64_t size)
{
	if (!in->at || size > scanner_left(in)) {
		scanner_fail(in);
		return (struct byte_span){0};
	}
	in->at += size;
	return (struct byte_span){in->at - size, size};
}

/* An unsigned integer of up to 8 bytes. */
static inline uint64_t scan_fixed(struct scanner *in, size_t size)
{
	uint64_t value = 0;
	struct byte_span span = scan_span(in, size <= sizeof value ? size : UINT64_MAX);
	if (span.data)
		memcpy(&value, span.data, size);
	return value;
}

static inline uint64_t scan_uleb(struct scanner *in)
{
	uint64_t value = 0;
	if (!varint_get(&in->at, in->end, &value))
		scanner_fail(in);
	return value;
}

static inline int64_t scan_sleb(struct scanner *in)
{
	const uint8_t *start = in->at;
	uint64_t value = scan_uleb(in);
	size_t bits = 7 * (size_t)(in->at - start);
	if (!in->failed && bits < 64 && in->at[-1] & 0x40)
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* A string that ends in NUL. */
static inline const char *scan_string(struct scanner *in)
{
	const uint8_t *nul = in->at ? memchr(in->at, 0, scanner_left(in)) : NULL;
	return (const char *)scan_span(in, nul ? (uint64_t)(nul - in->at) + 1 : UINT64_MAX).data;
}

/* All of span from offset on. */
static inline struct byte_span span_from(struct byte_span span, uint64_t offset)
{
	struct scanner in = scanner_at(span, offset);
	return scan_span(&in, scanner_left(&in));
}

static inline uint64_t span_fixed(struct byte_span span, uint64_t offset, size_t size)
{
	struct scanner in = scanner_at(span, offset);
	return scan_fixed(&in, size);
}

static inline const char *span_string(struct byte_span span, uint64_t offset)
{
	struct scanner in = scanner_at(span, offset);
	return scan_string(&in);
}
