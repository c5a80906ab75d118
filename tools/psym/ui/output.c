#include "psym/ui/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/access.h"
#include "base/memory.h"
#include "psym/ui/terminal.h"

static const char *given_path;
static char *final_path;
static char *volatile temporary_path;

static void remove_temporary(void)
{
	if (temporary_path)
		unlink(temporary_path);
}

static void remove_and_end(int signal_number)
{
	remove_temporary();
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void remove_on_any_end(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], remove_and_end) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN); /* the write then fails with a reason */
	atexit(remove_temporary);
}

_Noreturn static void fail_to_write(void)
{
	fail(error_from_errno("choose another place with -o", "cannot write %s", given_path));
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);
	umask(mask);
	return 0666 & ~mask;
}

static FILE *open_temporary(mode_t mode)
{
	/* Renaming over a symbolic link would replace the link instead of its target. */
	final_path = realpath(given_path, NULL);
	if (!final_path)
		final_path = xstrdup(given_path);
	int folder_length = (int)(basename(final_path) - final_path);
	char *name = xformat("%.*s.psym-XXXXXX", folder_length, final_path);
	remove_on_any_end();
	int fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0)
		fail_to_write();
	temporary_path = name;
	fchmod(fd, mode); /* some file systems have no modes, and the file is still good */
	return fdopen(fd, "w");
}

/* /dev/stdout may lead to a regular file, which the shell has open. */
static bool names_descriptor(const char *path)
{
	return !strncmp(path, "/dev/std", strlen("/dev/std")) ||
	       !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/", strlen("/proc/"));
}

FILE *output_open(const char *path)
{
	progress_end();
	if (!path || !strcmp(path, "-")) {
		given_path = "to standard output";
		return stdout;
	}
	given_path = path;
	struct stat status;
	FILE *out = NULL;
	if (stat(path, &status))
		out = open_temporary(default_mode());
	else if (!S_ISREG(status.st_mode) || names_descriptor(path))
		out = fopen(path, "ae");
	else if (path_allows(path, W_OK))
		out = open_temporary(status.st_mode & 0777);
	if (!out)
		fail_to_write();
	return out;
}

void output_close(FILE *out)
{
	if (fflush(out) || ferror(out) || (out != stdout && fclose(out)))
		fail_to_write();
	if (!temporary_path)
		return;
	if (rename(temporary_path, final_path))
		fail_to_write();
	char *name = temporary_path;
	temporary_path = NULL;
	free(name);
	free(final_path);
}
