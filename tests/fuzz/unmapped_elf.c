/*
 * AddressSanitizer knows no bounds within a mapped file. Linked with --wrap=elf_begin, this has
 * libelf read each section into a heap block of its own.
 */
#include <libelf.h>

Elf *__real_elf_begin(int fd, Elf_Cmd command, Elf *archive);
Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *archive);

Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *archive)
{
	(void)command;
	return __real_elf_begin(fd, ELF_C_READ, archive);
}
