/* Memory for what start-up keeps for good. Packed, it shares its pages with the small variables. */
#pragma once
#include <stddef.h>

/* Zeroed, and aligned for a pointer; NULL if there is none. Only for one thread at a time. */
void *startup_alloc(size_t size);

/* A copy of the text, or NULL. */
char *startup_strdup(const char *text);
