/* The functions in .symtab and .dynsym. */
#pragma once
#include "symbols/batch.h"

/*
 * Calls visit for each symbol of code in each of the files, so perhaps twice for one symbol. Its
 * size may be 0, and its name may end in @VERSION.
 */
void symbol_table_visit(const struct module_files *files,
			void (*visit)(const struct code_range *symbol, void *context),
			void *context);

/* Whether a is the better name for code that both cover. */
bool symbol_is_preferred(const struct code_range *a, const struct code_range *b);

/* Names the addresses that a symbol covers. */
void name_by_symbols(struct batch *batch, const struct module_files *files);

/* Names those that a variable covers, such as a lock's. */
void name_variables(struct batch *batch, const struct module_files *files);

/* Names the CODE_UNNAMED ranges at whose start a symbol without a size stands. */
void name_by_labels(struct batch *batch, const struct module_files *files);
