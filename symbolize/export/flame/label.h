/* Names for boxes too narrow for all of them. Results are to be freed. */
#pragma once
#include <stddef.h>

/* A C++ or Rust name without template arguments and parameters; other names stay as they are. */
char *brief_name(const char *name);

/* The most telling form of the name that fits in `columns` (at least 2), escaped. */
char *fitted_name(const char *name, size_t columns);
