/* One opened ELF file: its identity and its sections. */
#pragma once
#include <gelf.h>

#include "base/memory.h"
#include "symbols/scanner.h"

struct elf_file {
	Elf *elf;
	char *path;
	int fd;		      /* -1 for an image in memory */
	uint16_t machine;     /* EM_* */
	size_t section_names; /* the index of .shstrtab */
	uint64_t size, mtime_ns, ctime_ns;
	uint64_t compressed_size; /* of the sections inflated so far */
	struct byte_span build_id;
	bool wants_locations;	/* libdw is to see the location lists too */
	VECTOR(void *) buffers; /* freed with the file */
};

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Returns NULL with errno set; ENOEXEC for anything but a regular, little-endian ELF file. */
struct elf_file *elf_file_open(const char *path);

/* Takes over the malloc'ed image, also when it fails. */
struct elf_file *elf_file_from_image(const char *name, void *image, size_t size);

void elf_file_close(struct elf_file *file);

/* Steps through the sections that have content in this file. Start with a zeroed *section. */
bool elf_file_next_section(struct elf_file *file, struct elf_section *section);

/* Finds the section called name, if it has content in this file. section may be NULL. */
bool elf_file_find_section(struct elf_file *file, const char *name, struct elf_section *section);

/* The section's content, inflated if need be, which libdw then sees too. Empty if damaged. */
struct byte_span elf_section_content(struct elf_file *file, struct elf_section *section);

/* elf_file_find_section and elf_section_content in one. */
struct byte_span elf_file_content(struct elf_file *file, const char *name);

/* Makes libdw pass over the section. */
void elf_section_hide(struct elf_section *section);

/* The bytes from elf_addr to the end of its section; empty if this file does not have them. */
struct byte_span elf_file_bytes_at(struct elf_file *file, uint64_t elf_addr);

/* A pointer into the file itself, which in position-independent code may stand only here. */
struct relative_relocations {
	uint64_t elf_addr, value;
	struct elf_section section;
	Elf_Data *data;
	int index;
};

/* Steps through them. Start with a zeroed *each. */
bool elf_file_next_relative(struct elf_file *file, struct relative_relocations *each);

bool elf_file_has_code(struct elf_file *file);
bool elf_file_has_dwarf(struct elf_file *file);
