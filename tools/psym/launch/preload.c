#include "psym/launch/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/access.h"
#include "base/memory.h"

#define FOLDER_REMEDY "choose another folder with -o or PSAMP_DIR"

/* Cuts an absolute path down to its folder. */
static void drop_last_part(char *path)
{
	char *slash = strrchr(path, '/');
	slash[slash == path] = 0;
}

static char *own_folder(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	if (!path)
		path = realpath((const char *)getauxval(AT_EXECFN), NULL);
	if (!path)
		return xstrdup(".");
	drop_last_part(path);
	return path;
}

struct error *find_recorder(char **library)
{
	static const char *const places[] = {
		".", "../lib", "../lib64", "../lib/x86_64-linux-gnu", "../lib/aarch64-linux-gnu",
	};
	AUTO_FREE char *home = own_folder();
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *candidate = xformat("%s/%s/" RECORDER_NAME, home, places[i]);
		if (path_allows(candidate, R_OK) && (*library = realpath(candidate, NULL)))
			return NULL;
	}
	return error_with_remedy("keep the two files together, or run make install",
				 "no " RECORDER_NAME " is in %s or in ../lib from there", home);
}

/* NULL if the working folder is gone. */
static char *absolute_path(const char *path)
{
	if (*path == '/')
		return xstrdup(path);
	AUTO_FREE char *here = getcwd(NULL, 0);
	return here ? xformat("%s/%s", strcmp(here, "/") ? here : "", path) : NULL;
}

struct error *check_recording_folder(const char *folder)
{
	AUTO_FREE char *existing = absolute_path(folder);
	struct stat found = {0};
	while (existing && stat(existing, &found) && errno == ENOENT)
		drop_last_part(existing);
	if (found.st_mode && !S_ISDIR(found.st_mode))
		errno = ENOTDIR;
	else if (existing && path_allows(existing, W_OK | X_OK))
		return NULL;
	return error_from_errno(FOLDER_REMEDY, "cannot write a recording to %s", folder);
}

void prepend_to_variable(const char *name, const char *item, char separator)
{
	const char *old = getenv(name) ?: "";
	size_t length = strlen(item);
	for (const char *at = old; (at = strstr(at, item)); at++)
		if ((at == old || at[-1] == separator) && (!at[length] || at[length] == separator))
			return;
	AUTO_FREE char *value = *old ? xformat("%s%c%s", item, separator, old) : xstrdup(item);
	setenv(name, value, true);
}

/* LD_PRELOAD cannot quote its separators, so such a folder is named by a descriptor of psym's. */
static char *preloadable_folder(const char *library)
{
	char *folder = xstrdup(library);
	drop_last_part(folder);
	if (!strpbrk(folder, " :$"))
		return folder;
	char *alias = xformat("/proc/%d/fd/%d", getpid(), open(folder, O_PATH | O_CLOEXEC));
	free(folder);
	if (path_allows(alias, X_OK))
		return alias;
	free(alias);
	return NULL;
}

/* Two copies of the recorder in one process would take each other's samples. */
static void drop_preloaded_recorders(void)
{
	AUTO_FREE char *old = xstrdup(getenv("LD_PRELOAD") ?: "");
	AUTO_FREE char *kept = xcalloc(strlen(old) + 1, 1);
	char *end = kept;
	for (char *rest = old, *item; (item = strsep(&rest, " :"));)
		if (*item && strcmp(basename(item), RECORDER_NAME) != 0)
			end = stpcpy(stpcpy(end, end == kept ? "" : ":"), item);
	setenv("LD_PRELOAD", kept, true);
}

static struct error *set_preload(const char *library)
{
	AUTO_FREE char *folder = preloadable_folder(library);
	if (!folder)
		return error_with_remedy(
			"move psamp to a path without spaces, colons or dollar signs",
			"LD_PRELOAD cannot name %s", library);
	drop_preloaded_recorders();
	AUTO_FREE char *recorder = xformat("%s/%s", folder, basename(library));
	prepend_to_variable("LD_PRELOAD", recorder, ':');
	return NULL;
}

struct error *prepare_run(const char *library, const struct settings *settings,
			  char run_id[RUN_ID_SIZE])
{
	struct error *error = check_recording_folder(settings->dir);
	if (error || (library && (error = set_preload(library))))
		return error;
	if (!library && getenv("LD_PRELOAD"))
		drop_preloaded_recorders();
	AUTO_FREE char *folder = absolute_path(settings->dir);
	setenv("PSAMP_DIR", folder, true);

	/* Unlike getrandom, these bytes cannot be refused. Folding them hides the stack guard. */
	uint64_t halves[2];
	memcpy(halves, (const void *)getauxval(AT_RANDOM), sizeof halves);
	snprintf(run_id, RUN_ID_SIZE, "%016" PRIx64, halves[0] ^ halves[1]);
	AUTO_FREE char *run = xformat("%s:new", run_id);
	setenv(RUN_VARIABLE, run, true);
	return NULL;
}
