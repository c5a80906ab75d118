#pragma once
#include <stddef.h>

/* RFC 4648's standard alphabet, with padding. To be freed. */
char *base64(const void *bytes, size_t size);
