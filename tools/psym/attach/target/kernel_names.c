#include "psym/attach/target/kernel_names.h"

#include <string.h>

/* The first symbols may be offsets into per-CPU data, which start at 0. */
bool kernel_names_are_readable(void)
{
	FILE *file = fopen(KERNEL_SYMBOLS, "re");
	if (!file)
		return false;
	char line[1024], *end = line;
	uint64_t address = 0;
	while (fgets(line, sizeof line, file) && !(address = strtoull(line, &end, 16)) &&
	       strncmp(end, " T ", 3) != 0)
		continue;
	fclose(file);
	return address;
}

/* Of several names for one address the last is kept: markers such as _stext come first. */
static int by_address(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->line < b->line ? -1 : 1;
}

static bool ends_code(char type, const char *name)
{
	return !strchr("tTwW", type) || !strcmp(name, "_etext") || !strcmp(name, "_einittext");
}

kernel_names kernel_names_read(FILE *file)
{
	kernel_names names = {0};
	for (char line[1024], *at; fgets(line, sizeof line, file);) {
		uint64_t address = strtoull(line, &at, 16);
		if (!address || strlen(at) < sizeof " T ")
			continue;
		char *name = at + strlen(" T ");
		name[strcspn(name, "\t\n")] = 0;
		struct kernel_symbol symbol = {address, names.count,
					       ends_code(at[1], name) ? NULL : xstrdup(name)};
		*vector_add(&names) = symbol;
	}
	if (names.count)
		qsort(names.at, names.count, sizeof *names.at, by_address);
	return names;
}

const struct kernel_symbol *kernel_names_find(const kernel_names *names, uint64_t address)
{
	size_t low = 0, high = names->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (names->at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const struct kernel_symbol *symbol = low ? &names->at[low - 1] : NULL;
	return symbol && symbol->name && address - symbol->address < LONGEST_KERNEL_FUNCTION
		       ? symbol
		       : NULL;
}

void kernel_names_free(kernel_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->at[i].name);
	vector_free(names);
}
