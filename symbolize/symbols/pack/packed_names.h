/*
 * The answers for one module's addresses, as a pack holds them:
 *
 *   u count of strings, and each with its NUL. Below, a string is its number from 1, or 0 for none.
 *   u problem, u remedy, u count of addresses, and for each in ascending order:
 *     u distance from the one before, u frame count << 1 | named,
 *     u distance from its function's start, u function size,
 *     and for each frame: u function, u mangled, u file, u line
 */
#pragma once
#include "symbols/pack/byte_writer.h"
#include "symbols/pool.h"
#include "symbols/symbols.h"

/* Writes a request that has been resolved. */
void packed_names_write(byte_writer *out, const struct module_request *request);

/*
 * Improves the request's answers by those in data, which they then point into, and sets the problem
 * that the module had when it was packed.
 */
void packed_names_read(struct byte_span data, const struct module_request *request, bool names_only,
		       struct pool *results);

/* Whether data is well formed. */
bool packed_names_check(struct byte_span data);

/* Whether a says more than b: a line before a name, and a name before a range. */
bool is_better_answer(const struct resolved_address *a, const struct resolved_address *b);
