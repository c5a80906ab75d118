/* Function names in little room. Cutting the middle out of a C++ name leaves nothing that tells. */
#pragma once
#include <stddef.h>

/*
 * As shortened_text, but a name that is too long first gives up its template arguments, then its
 * parameters and then its outer scopes: ...::map<...>::find(...).
 */
char *shortened_name(const char *raw, size_t columns);
