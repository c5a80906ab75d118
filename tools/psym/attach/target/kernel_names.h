/* The kernel's functions, from /proc/kallsyms. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

#define KERNEL_SYMBOLS "/proc/kallsyms"

/* The list has no sizes. An address this far past a name is in code that the list leaves out. */
enum { LONGEST_KERNEL_FUNCTION = 64 << 10 };

struct kernel_symbol {
	uint64_t address;
	size_t line;
	char *name; /* NULL where code ends */
};

typedef VECTOR(struct kernel_symbol) kernel_names;

/* Without the rights, every address reads as 0. */
bool kernel_names_are_readable(void);

/* From a file in the format of /proc/kallsyms. */
kernel_names kernel_names_read(FILE *file);

/* NULL if the address lies in no known function. */
const struct kernel_symbol *kernel_names_find(const kernel_names *names, uint64_t address);

void kernel_names_free(kernel_names *names);
