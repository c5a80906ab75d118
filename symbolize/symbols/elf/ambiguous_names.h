/* Symbols that do not stand for one function each. */
#pragma once
#include "symbols/batch.h"

/* Sets is_folded where the linker or the compiler gave several functions one copy of their code. */
void mark_folded_code(struct batch *batch, const struct module_files *files);

/* Gives a static function without a source file the symbol table's, if it has a namesake. */
void place_static_namesakes(struct batch *batch);
