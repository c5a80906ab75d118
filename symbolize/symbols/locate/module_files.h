/* Finds the files that describe one module, and uses only those proven to be of its build. */
#pragma once
#include "symbols/elf/elf_file.h"
#include "symbols/locate/search_paths.h"

/* Why the file at the recorded path was not used. */
enum original_state {
	ORIGINAL_MATCHES,
	ORIGINAL_DELETED,
	ORIGINAL_UNREADABLE,
	ORIGINAL_NOT_ELF,
	ORIGINAL_ELSEWHERE,    /* another build, which is older than the recording */
	ORIGINAL_REBUILT,      /* another build-id */
	ORIGINAL_CHANGED,      /* no build-id, and another size or mtime */
	ORIGINAL_UNVERIFIABLE, /* no build-id, and it was gone while the process still ran */
};

struct module_files {
	const struct module_identity *module;
	const struct search_paths *search_paths;
	VECTOR(struct elf_file *) all;
	struct elf_file *code;	/* one with the instructions, or NULL */
	struct elf_file *dwarf; /* one with .debug_info, or NULL */
	struct elf_file *saved; /* the recording's copy, or NULL */
	bool has_symtab, download_timed_out;
	enum original_state original;
	char *stale_debug_file; /* one that .gnu_debuglink names but that is of another build */
};

/* Looks until it has code, symbols and DWARF, or has tried every source. */
void module_files_open(struct module_files *files, const struct module_identity *module,
		       const struct search_paths *search_paths);
void module_files_close(struct module_files *files);

/* The first of the files in which the section called name has content; NULL if none. */
struct elf_file *module_files_with(const struct module_files *files, const char *name,
				   struct elf_section *section);
