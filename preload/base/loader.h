/*
 * Maps a small shared object behind the loader's back. dlopen would take locks and allocate, which
 * a signal handler cannot, and the host would see the object and share its symbols.
 */
#pragma once
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

struct private_object {
	uint64_t page_size; /* given by the caller */
	uint64_t bias;
	const Elf64_Dyn *dynamic;
};

/*
 * bind gives the address for each symbol that the object imports. Constructors are not run, and
 * thread-local variables do not work. It opens the file for a moment.
 */
bool loader_load(const char *path, void *(*bind)(const char *name, bool is_weak),
		 struct private_object *object);
