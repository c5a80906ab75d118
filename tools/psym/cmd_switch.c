/* psym start and psym stop: switch the processes that run with PSAMP_PAUSED. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/switch_file.h"
#include "base/clock.h"
#include "base/escape.h"
#include "psym/cli/load.h"
#include "psym/ui/terminal.h"

#define START_PAUSED "start the service with PSAMP_PAUSED=on, and name the folder of its PSAMP_DIR"

struct switching {
	struct switch_file content;
	size_t file_count;
	bool has_listener, has_failed;
};

static bool is_locked(int fd)
{
	struct flock lock = {.l_type = F_WRLCK};
	return fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

/* On overlayfs, a mapping does not keep the lock of its closed descriptor. */
static bool do_locks_last(const char *path, int fd)
{
	int other = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (other < 0)
		return false;
	fcntl(other, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
	void *mapping = mmap(NULL, 1, PROT_READ, MAP_SHARED, other, 0);
	close(other);
	bool lasts = is_locked(fd);
	if (mapping != MAP_FAILED)
		munmap(mapping, 1);
	return lasts;
}

static bool is_switch_file(int fd)
{
	struct stat status;
	struct switch_file old;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	return !status.st_size || (pread(fd, &old, sizeof old, 0) == sizeof old &&
				   !memcmp(old.magic, SWITCH_MAGIC, sizeof old.magic));
}

static struct error *write_command(struct switching *switching, const char *path, int fd)
{
	if (!is_switch_file(fd))
		return error_with_remedy(
			"empty it with truncate -s 0, or remove it and restart the service",
			"%s holds something that psamp did not write", path);
	if (pwrite(fd, &switching->content, sizeof switching->content, 0) < 0)
		return error_from_errno(NULL, "cannot write %s", path);
	switching->has_listener |= is_locked(fd) || !do_locks_last(path, fd);
	return NULL;
}

static void switch_folder(struct switching *switching, const char *folder)
{
	AUTO_FREE char *path = xformat("%s/" SWITCH_FILE_NAME, folder);
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return;
	struct error *error =
		fd >= 0 ? write_command(switching, path, fd)
			: error_from_errno(errno == EACCES
						   ? "run psym as the user who started the service"
						   : NULL,
					   "cannot open %s", path);
	if (fd >= 0)
		close(fd);
	switching->file_count++;
	switching->has_failed |= error != NULL;
	warning(error);
}

/* Returns whether every switch in it was set, and someone listens. */
static bool switch_recording(const char *folder, bool starts)
{
	struct switching switching = {
		.content = {"", (clock_ns(CLOCK_REALTIME) & ~UINT64_C(1)) | starts}};
	memcpy(switching.content.magic, SWITCH_MAGIC, sizeof switching.content.magic);
	DIR *listing = opendir(folder);
	if (!listing) {
		warning(error_from_errno(errno == EACCES ? "run psym as its owner or root"
							 : START_PAUSED,
					 "cannot open %s", folder));
		return false;
	}
	switch_folder(&switching, folder);
	for (struct dirent *entry; (entry = readdir(listing));) {
		AUTO_FREE char *own = xformat("%s/%s", folder, entry->d_name);
		if (!strncmp(entry->d_name, "uid-", strlen("uid-")) && entry->d_type != DT_LNK)
			switch_folder(&switching, own);
	}
	closedir(listing);
	if (!switching.has_listener && !switching.has_failed)
		warning(error_with_remedy(
			START_PAUSED,
			switching.file_count
				? "the processes of %s that could be switched have ended"
				: "no process of %s was started with PSAMP_PAUSED=on",
			folder));
	return switching.has_listener && !switching.has_failed;
}

static int switch_all(const struct arguments *arguments, bool starts)
{
	int status = EXIT_SUCCESS;
	for (const char *const *folder = recording_paths(arguments->operands); *folder; folder++) {
		AUTO_FREE char *path = xformat("%s%s", **folder == '-' ? "./" : "", *folder);
		AUTO_FREE char *word = shell_quoted(path);
		if (switch_recording(*folder, starts))
			note("%s; next: psym %s %s", starts ? "recording" : "paused",
			     starts ? "stop" : "report", word);
		else
			status = EXIT_FAILURE;
	}
	return status;
}

static int run_start(const struct arguments *arguments)
{
	return switch_all(arguments, true);
}

static int run_stop(const struct arguments *arguments)
{
	return switch_all(arguments, false);
}

const struct command start_command = {
	.name = "start",
	.operands = "[DIR...]",
	.summary = "start recording the processes that were left with PSAMP_PAUSED=on",
	.details =
		"It switches every such process that records into DIR, and those that they start\n"
		"later. It sends no signal and needs no perf events: only the right to write\n"
		"to DIR/" SWITCH_FILE_NAME ".\n",
	.examples = "psym start /var/lib/psamp; sleep 30; psym stop /var/lib/psamp\n",
	.run = run_start,
};

const struct command stop_command = {
	.name = "stop",
	.operands = "[DIR...]",
	.summary = "pause a recording that psym start began",
	.details =
		"It undoes psym start, or a program's own psamp_start(). The processes run on, and\n"
		"a later start adds to the same logs.\n",
	.examples = "psym stop /var/lib/psamp && psym report /var/lib/psamp\n",
	.run = run_stop,
};
