/* Cuts an ELF file down to what names its functions, as abi/saved_names.h describes. */
#pragma once
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_SECTIONS = 512 };

struct cut_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[MAX_SECTIONS];
	char names[8192];
	uint64_t size; /* of the result, at most */
	bool has_symtab;
};

/* Reads the headers and decides what to keep. */
bool cut_elf_plan(struct cut_elf *cut, int from);

bool cut_elf_write(struct cut_elf *cut, int from, int to);
