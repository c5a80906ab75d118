/* An ELF file, read through a descriptor or from memory, and its section headers. */
#pragma once
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_source {
	int fd;	       /* negative if it lies in our memory, */
	uint64_t base; /* from this address on */
};

/* None of these can fault. */
bool elf_source_read(struct elf_source source, void *buffer, size_t size, uint64_t offset);
bool elf_source_copy(struct elf_source source, uint64_t offset, uint64_t size, int to,
		     uint64_t to_offset);

/* As abi/content_hash.h defines it. */
uint64_t elf_source_hash(struct elf_source source, uint64_t size);

enum { MAX_SECTIONS = 512 };

struct elf_sections {
	Elf64_Ehdr header;
	Elf64_Shdr at[MAX_SECTIONS];
	char names[8192];
};

bool elf_sections_read(struct elf_sections *sections, struct elf_source source);

const char *elf_section_name(const struct elf_sections *sections, const Elf64_Shdr *section);

/* NULL unless the file holds its content, uncompressed. */
const Elf64_Shdr *elf_section_named(const struct elf_sections *sections, const char *name);
