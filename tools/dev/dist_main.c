/*
 * The start of the static psym of `make dist`. A static program cannot load libcurl, so it hands
 * `psym push` to the dynamic copy in push/, which has its own loader and libraries.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the names are the linker's
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* Returns if push/ was left out: pushing to a folder needs none of it. */
static void hand_over(int argc, char **argv)
{
	char own[PATH_MAX], folder[PATH_MAX + 8], loader[PATH_MAX + 16], program[PATH_MAX + 16];
	if (!realpath((const char *)getauxval(AT_EXECFN), own))
		return;
	*strrchr(own, '/') = 0;
	snprintf(folder, sizeof folder, "%s/push", own);
	snprintf(loader, sizeof loader, "%s/ld.so", folder);
	snprintf(program, sizeof program, "%s/psym", folder);
	char *start[] = {loader, "--library-path", folder, program};
	size_t start_count = sizeof start / sizeof *start;
	char **command = calloc(start_count + (size_t)argc, sizeof *command);
	if (!command)
		return;
	memcpy(command, start, sizeof start);
	memcpy(command + start_count, argv + 1, (size_t)argc * sizeof *argv);
	execv(loader, command);
	free(command);
}

int __wrap_main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "push"))
		hand_over(argc, argv);
	return __real_main(argc, argv);
}
