/* Reads ELF objects as they lie in memory, without the loader's help or its locks. */
#pragma once
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct elf_image {
	uint64_t bias;
	const Elf64_Phdr *headers;
	size_t header_count;
};

/* The first program header of this type, or NULL. */
const Elf64_Phdr *elf_segment(const struct elf_image *image, uint32_t type);

/* The body of a note in a PT_NOTE segment whose bytes lie at at, or NULL. */
const uint8_t *elf_note(const uint8_t *at, const Elf64_Phdr *segment, const char *owner,
			uint32_t type, size_t *size);

/* The value of a dynamic entry; 0 if there is none. */
uint64_t elf_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag);

/*
 * The runtime_addr for an address in the dynamic section at dynamic_addr, which the loader may or
 * may not have relocated. An object may be linked for any address, as gVisor's vDSO is.
 */
uint64_t elf_relocate(uint64_t address, uint64_t bias, uint64_t dynamic_addr);

/* The relocated address in a dynamic entry; NULL if there is none. */
const void *elf_dynamic_address(const Elf64_Dyn *dynamic, uint64_t bias, int64_t tag);

/* The default version of an exported function, or NULL. */
const Elf64_Sym *elf_symbol(const Elf64_Dyn *dynamic, uint64_t bias, const char *name);
void *elf_function(const Elf64_Dyn *dynamic, uint64_t bias, const char *name);

/* Of its dynamic symbols. */
size_t elf_symbol_count(const Elf64_Dyn *dynamic, uint64_t bias);

bool elf_has_magic(const Elf64_Ehdr *header);
