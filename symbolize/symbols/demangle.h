/* From a symbol to the name that people read. */
#pragma once
#include "symbols/pool.h"

/* The length of symbol without @VERSION and what compilers append to a function's parts. */
size_t symbol_base_length(const char *symbol);

/* Demangles a C++ or Rust symbol. Returns NULL for any other, and for one past the limits. */
const char *demangle(struct pool *pool, const char *symbol);
