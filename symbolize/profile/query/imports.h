/* Python's imports. The code of a module that is being imported is shown as "py::import NAME". */
#pragma once
#include "profile/profile.h"

/* What finds, reads and starts a module. */
bool is_import_machinery(const struct profile_function *function);

/* Renames each py::<module> that the machinery has called. */
void name_imports(struct profile *profile);

/* The module's name, such as "torch.nn"; NULL if the function is no import. */
const char *imported_module(const struct profile_function *function);

/*
 * For each function, the weight that its import is to blame for, to be freed. That is the outermost
 * import of a dependency in a stack, or else the innermost of the program's own modules.
 */
struct totals *profile_import_totals(const struct profile *profile, const bool *is_own);
