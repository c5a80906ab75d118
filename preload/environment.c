#include "environment.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "abi/settings.h"
#include "base/startup_arena.h"
#include "base/text.h"
#include "self/libc.h"

const char *environment_get(const char *name)
{
	for (char **variable = environ; variable && *variable; variable++) {
		const char *rest = text_after(*variable, name);
		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

size_t environment_count(char *const variables[])
{
	size_t count = 0;
	while (variables && variables[count])
		count++;
	return count;
}

static bool same_name(const char *a, const char *b)
{
	for (; *a && *a == *b; a++, b++)
		if (*a == '=')
			return true;
	return false;
}

static bool is_changed(const char *variable, char *const changes[])
{
	while (*changes && !same_name(variable, *changes))
		changes++;
	return *changes;
}

/*
 * Returns the end of the copy, past its NULL. The last variable stays one of the host's: a program
 * that sets its title may overwrite everything from argv[0] to the end of that.
 */
static char **copy_changed(char *const variables[], char *const changes[], char *copy[])
{
	char **end = copy;
	for (; variables && *variables; variables++)
		if (!is_changed(*variables, changes))
			*end++ = *variables;
	char *last = end > copy ? *--end : NULL;
	while (*changes)
		*end++ = *changes++;
	if (last)
		*end++ = last;
	*end++ = NULL;
	return end;
}

/* The auxiliary vector follows the environment, and some programs look for it there. */
static size_t auxiliary_size(size_t count)
{
	char **arguments = libc_arguments();
	if (environ != arguments + environment_count(arguments) + 1)
		return 0;
	const Elf64_auxv_t *first = (const Elf64_auxv_t *)(environ + count + 1), *last = first;
	while (last->a_type != AT_NULL)
		last++;
	return (last + 1 - first) * sizeof *first;
}

void environment_change(char *const changes[])
{
	size_t count = environment_count(environ), tail = auxiliary_size(count);
	char **copy = startup_alloc((count + environment_count(changes) + 3) * sizeof *copy + tail);
	if (!copy)
		return;
	memcpy(copy_changed(environ, changes, copy), environ + count + 1, tail);
	environ = copy;
}

char **environment_switched_off(char *const variables[], char *copy[])
{
	copy_changed(variables, (char *[]){RUN_VARIABLE "=" RUN_IS_OFF, NULL}, copy);
	return copy;
}
