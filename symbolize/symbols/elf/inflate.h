/* The decompressors. Each returns malloc'ed memory, or NULL if the input is bad or too large. */
#pragma once
#include "symbols/scanner.h"

/* size is what the input claims to hold; any other amount is an error. */
void *inflate_zlib(struct byte_span input, uint64_t size);
void *inflate_zstd(struct byte_span input, uint64_t size);

void *inflate_xz(struct byte_span input, size_t *size);
