/* What the probe_*.c files share. */
#pragma once
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/probe/probe_file.h"

struct probe_file {
	struct symbolizer *symbolizer;
	struct module_identity module;
	struct search_paths search_paths;
	struct module_files files;
	const struct calling_convention *convention;
	struct dwarf_file *dwarf; /* opened on first need */
	bool tried_dwarf;
	struct pool pool;
};

/* Whether a function with this symbol or plain name goes by the name that the user typed. */
bool probe_name_matches(struct pool *pool, const char *symbol, const char *wanted);

/* The last identifier in a typed name, which every mangled form of it contains; may be "". */
const char *probe_name_core(struct pool *pool, const char *wanted);

/* Fills entry->parameters for the function whose DIE this is. */
void probe_read_parameters(struct probe_file *file, const struct probe_function *function,
			   Dwarf_Die *die, struct probe_entry *entry);

enum value_class { VALUE_NONE, VALUE_INTEGER, VALUE_FLOAT, VALUE_OTHER };

struct value_type {
	enum value_class class;
	uint64_t size;
	bool is_signed, is_aggregate;
};

/* Of the DW_AT_type of a parameter or function. */
struct value_type probe_type_of(Dwarf_Die *die);
const char *probe_type_name(struct pool *pool, Dwarf_Die *die);
