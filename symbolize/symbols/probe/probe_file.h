/* What can be probed in one ELF file: its functions, and their parameters at entry. */
#pragma once
#include "abi/probes.h"
#include "base/memory.h"
#include "symbols/symbols.h"

/* Owns all strings that the functions below return. */
struct probe_file;

struct probe_function {
	const char *name; /* demangled; a clone keeps its suffix */
	const char *symbol;
	uint64_t elf_addr;
	bool is_local, is_ifunc;
	bool is_clone; /* such as f.isra.0, whose arguments the compiler may have rearranged */
	bool is_part;  /* such as f.part.0, which is entered halfway through a call */
};

typedef VECTOR(struct probe_function) probe_functions;

struct probe_parameter {
	const char *name, *type;
	struct place place;
	const char *obstacle; /* why its place is unknown, as in "is optimised out" */
};

/* What DWARF says of one function. */
struct probe_entry {
	VECTOR(struct probe_parameter) parameters;
	size_t inlined_count; /* copies in other functions, as far as was looked */
};

struct error *probe_file_open(const char *path, const struct symbol_search *search,
			      struct probe_file **file);
void probe_file_close(struct probe_file *file);

/* NULL if probes do not work on the file's processor. */
const struct calling_convention *probe_file_convention(const struct probe_file *file);

/*
 * Sorted by name: all functions, or those that a probe on `wanted` counts. That may be a symbol or
 * a demangled name, with or without its parameters. Release the list with vector_free.
 */
probe_functions probe_file_functions(struct probe_file *file, const char *wanted);

/* Fails with the reason why no parameter is known. Release entry->parameters with vector_free. */
struct error *probe_file_entry(struct probe_file *file, const struct probe_function *function,
			       struct probe_entry *entry);

/* For a name without functions: the error that it exists only inlined, or NULL. */
struct error *probe_file_only_inlined(struct probe_file *file, const char *wanted);

/* Tells the recorder where to put its breakpoints and where the values are. */
void probe_file_answer(struct probe_file *file, const struct probe_spec *spec,
		       struct probe_answer *answer);
