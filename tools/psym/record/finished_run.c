#include "psym/record/finished_run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/saved_names.h"
#include "profile/load/recording.h"
#include "psym/ui/terminal.h"

/* File times come from a coarser clock than the log's. */
enum { CLOCK_SLACK_S = 1 };

static uint64_t own_pid_namespace(void)
{
	struct stat namespace;
	return stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
}

/* Appends what the recorder's own copy lacks, as after SIGKILL. */
static bool complete_copy(const char *path, int map, off_t size)
{
	int copy = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (copy < 0)
		return false;
	off_t done = lseek(copy, 0, SEEK_END);
	while (done >= 0 && done < size && sendfile(copy, map, &done, (size_t)(size - done)) > 0)
		continue;
	return !close(copy) && done == size;
}

static void take_jit_map(const char *folder, const struct log_input *log)
{
	AUTO_FREE char *path = xformat("/tmp/perf-%u.map", log->header.pid);
	int map = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (map < 0)
		return;
	struct stat file;
	time_t started = (time_t)(log->header.start_realtime_ns / 1000000000);
	if (!fstat(map, &file) && S_ISREG(file.st_mode) && file.st_uid == geteuid() &&
	    file.st_mtime + CLOCK_SLACK_S >= started) {
		AUTO_FREE char *saved = xformat("%s/" SAVED_FOLDER, folder);
		AUTO_FREE char *copy = xformat("%s/%s" SAVED_MAP_SUFFIX, saved, log->name);
		mkdir(saved, 0700);
		if (complete_copy(copy, map, file.st_size))
			unlink(path);
	}
	close(map);
}

/* A log that we may not write to belongs to a command that changed its user. */
static void amend_header(const struct log_input *log, const struct log_header *header)
{
	if (log->slot || !memcmp(header, &log->header, sizeof *header))
		return;
	int fd = open(log->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return;
	size_t from = offsetof(struct log_header, state), to = offsetof(struct log_header, lost);
	if (pwrite(fd, (const char *)header + from, to - from, (off_t)from) < 0)
		warning(error_from_errno(NULL, "cannot write to %s", log->path));
	close(fd);
}

/* The recorder in a process sees neither a fatal signal nor Go's own system call for exit. */
static void finish_log(const struct log_input *log, const char *folder_for_maps,
		       const struct child_end *end)
{
	struct log_header header = log->header;
	if (folder_for_maps && !(header.flags & LOG_FLAG_STALE_MAP))
		take_jit_map(folder_for_maps, log);
	if (header.state == LOG_RUNNING && header.flags & LOG_FLAG_GO &&
	    !(end && WIFSIGNALED(end->status)))
		header.state = LOG_EXITED;
	if (end && header.pid == (uint32_t)end->pid)
		log_put_ending(&header, end->status);
	amend_header(log, &header);
}

static void add_processes(struct finished_run *run, const struct recording *recording,
			  const char *folder_for_maps, const struct child_end *end)
{
	const struct recorded_log *logs = recording->logs.at;
	AUTO_FREE bool *replaced = xcalloc(recording->logs.count, sizeof *replaced);
	uint64_t namespace = own_pid_namespace();
	for (size_t i = recording->logs.count; i--;) {
		if (logs[i].previous != PROFILE_NONE)
			replaced[logs[i].previous] = true;
		if (replaced[i])
			continue;
		const struct log_header *header = &logs[i].file.header;
		run->process_count++;
		if (header->pid_namespace != namespace)
			continue;
		if (!kill((pid_t)header->pid, 0) || errno == EPERM)
			run->running_count += header->state == LOG_RUNNING;
		else
			finish_log(&logs[i].file, folder_for_maps, end);
	}
}

struct finished_run finish_run(const char *folder, const char *run_id, bool take_jit_maps,
			       const struct child_end *end)
{
	struct finished_run run = {0};
	struct recording recording = {0};
	struct profile_options options = {.run = run_id};
	struct error *error = recording_open((const char *[]){folder, NULL}, &options, &recording);
	if (!error)
		add_processes(&run, &recording, take_jit_maps ? folder : NULL, end);
	error_free(error);
	recording_close(&recording);
	return run;
}
