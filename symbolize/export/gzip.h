/* The gzip container, which pprof requires and the JSON viewers accept. */
#pragma once
#include <stdio.h>

void gzip_write(FILE *out, const void *bytes, size_t size);
