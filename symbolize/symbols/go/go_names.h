/* Functions, lines and inlined calls of Go code from its runtime's table. */
#pragma once
#include "symbols/batch.h"

/* Fills in what symbols and DWARF have left open. */
void name_by_go_table(struct batch *batch, const struct module_files *files);
