/* Cuts an ELF file down to what names its functions, as abi/saved_names.h describes. */
#pragma once
#include "abi/saved_names.h"
#include "capture/modules/elf_source.h"

struct cut_elf {
	struct elf_sections sections;
	uint64_t size; /* of the result, at most */
	bool has_symtab;
	size_t ifunc_count;
	struct saved_ifunc ifuncs[SAVED_MOST_IFUNCS];
};

/* Given the sections, decides what to keep. */
void cut_elf_choose(struct cut_elf *cut);

bool cut_elf_write(struct cut_elf *cut, struct elf_source from, int to);
