/* Why recording from outside cannot work, and what to do about it. */
#include "psym/attach/obstacles.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "psym/attach/rings.h"
#include "psym/attach/target/kernel_names.h"
#include "psym/launch/trial.h"

/* For the files of its modules, and for the log. */
enum { SPARE_DESCRIPTORS = 32 };

static const struct perf_event_attr task_clock = {.type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_TASK_CLOCK};

/* Root can lack capabilities too, as in a container. */
#define GET_RIGHTS(capabilities, rest)                                                             \
	(geteuid() ? "run psym as root or with " capabilities rest                                 \
		   : "give psym " capabilities " (--cap-add in a container)" rest)

static struct error *why_no_events(int cause)
{
	bool is_filtered = prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 && cause != EACCES;
	return error_with_remedy(
		is_filtered ? "run psym outside the container or sandbox, or allow perf_event_open"
		: geteuid() ? "run psym as root, or ask for sysctl kernel.perf_event_paranoid=2"
			    : "ask for sysctl kernel.perf_event_paranoid=2",
		"cannot record from outside: %s", trial_refusal(cause));
}

/* Another pid namespace's /proc would describe other processes under the same numbers. */
static bool proc_is_ours(void)
{
	char link[16] = "";
	return readlink("/proc/self", link, sizeof link - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

static struct error *machine_obstacle(void)
{
	int cause = try_sampling(task_clock);
	if (cause)
		return why_no_events(cause);
	if (!proc_is_ours())
		return error_with_remedy("mount it, as with mount -t proc proc /proc",
					 "cannot record from outside without this pid "
					 "namespace's /proc");
	return NULL;
}

bool may_sample_kernel(void)
{
	struct perf_event_attr attr = task_clock;
	attr.disabled = 1;
	int fd = open_perf_event(attr, 0, -1);
	return fd >= 0 && !close(fd);
}

struct error *kernel_obstacle(void)
{
	if (!may_sample_kernel())
		return error_with_remedy(
			GET_RIGHTS("CAP_PERFMON and CAP_SYSLOG",
				   "; until then system time is a total for each thread"),
			"this user may not sample the kernel");
	if (!kernel_names_are_readable())
		return error_with_remedy(
			GET_RIGHTS("CAP_SYSLOG", ", and keep kernel.kptr_restrict below 2"),
			"the kernel's frames cannot be named: /proc/kallsyms hides "
			"their addresses");
	return NULL;
}

static struct error *why_forbidden(pid_t pid)
{
	long owner = proc_status_number(pid, "Uid");
	if (owner < 0 || (uid_t)owner == getuid())
		return error_with_remedy(
			GET_RIGHTS("CAP_PERFMON and CAP_SYS_PTRACE",
				   ", or restart the program under psym record"),
			"cannot record process %d: it has changed its user or group, has rights that "
			"psym lacks, or has made itself undumpable",
			pid);
	return error_with_remedy(GET_RIGHTS("CAP_SYS_PTRACE", ", or run it as that user"),
				 "cannot record process %d: it belongs to user %ld", pid, owner);
}

static size_t count_threads(pid_t pid)
{
	pid_list threads = proc_threads(pid);
	size_t count = threads.count;
	vector_free(&threads);
	return count;
}

static unsigned long long most_descriptors(void)
{
	struct rlimit limit = {0};
	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}

static struct error *why_no_descriptors(pid_t pid)
{
	return error_with_remedy(
		"raise the hard limit, or start the program with psym record -- CMD",
		"too few descriptors: each thread needs %zu, process %d has %zu, "
		"and ulimit -Hn allows %llu in all",
		online_cpu_count(), pid, count_threads(pid), most_descriptors());
}

static struct error *descriptors_obstacle(pid_t pid)
{
	size_t wanted = count_threads(pid) * online_cpu_count() + SPARE_DESCRIPTORS;
	return wanted > most_descriptors() ? why_no_descriptors(pid) : NULL;
}

struct error *explain_refusal(int cause, pid_t pid)
{
	if (cause == RING_NO_LOCKED_MEMORY)
		return error_with_remedy("raise ulimit -l, or end this user's other recordings",
					 "the locked-memory limit leaves no room for the kernel's "
					 "samples");
	if (cause == EMFILE)
		return why_no_descriptors(pid ?: getpid());
	if (cause == ESRCH)
		return error_with_remedy("check the number with ps; a container numbers its "
					 "processes differently from its host",
					 "there is no process %d", pid);
	if (pid && (cause == EACCES || cause == EPERM))
		return why_forbidden(pid);
	errno = cause;
	return error_from_errno("psym doctor looks for the cause", "cannot open a perf event");
}

static int try_thread(pid_t pid, pid_t tid)
{
	struct perf_event_attr attr = task_clock;
	attr.disabled = attr.exclude_kernel = 1;
	int fd = open_perf_event(attr, tid, -1);
	if (fd < 0)
		return errno;
	close(fd);
	/* CAP_PERFMON allows the event, but not a look at the mappings. */
	AUTO_FREE char *root = xformat("/proc/%d/task/%d/root", pid, tid);
	return readlink(root, &(char){0}, 1) < 0 && errno == EACCES ? EACCES : 0;
}

struct error *process_obstacle(pid_t pid)
{
	struct task_stat stat;
	if (pid == getpid())
		return error_with_remedy("name another process", "process %d is psym itself", pid);
	if (!proc_read_stat(pid, pid, &stat))
		return explain_refusal(ESRCH, pid);
	if (stat.is_kernel_thread)
		return error_with_remedy("name a process that runs a program",
					 "process %d (%s) is a thread of the kernel", pid,
					 stat.name);
	pid_list threads = proc_threads(pid);
	int cause = ESRCH;
	for (size_t i = 0; i < threads.count && cause == ESRCH; i++)
		cause = try_thread(pid, threads.at[i]);
	vector_free(&threads);
	if (cause == ESRCH)
		return error_with_remedy("name a process that is running",
					 "process %d (%s) has ended", pid, stat.name);
	return cause ? explain_refusal(cause, pid) : descriptors_obstacle(pid);
}

static struct error *settings_obstacle(const struct settings *settings)
{
	const char *list = settings->events, *item, *other = NULL;
	for (size_t length; event_list_next(&list, &item, &length);)
		if (event_list_find("cpu", item, length) < 0)
			other = "an event other than cpu";
	if (settings->probes)
		other = "a probe";
	if (settings->paused)
		other = "--paused";
	if (settings->engine == ENGINE_TIMER)
		other = "the timer";
	return other ? error_with_remedy("leave that out",
					 "%s needs the preloaded recorder: from outside, psym "
					 "samples CPU time with perf events",
					 other)
		     : NULL;
}

struct error *outside_obstacle(const struct settings *settings)
{
	return settings_obstacle(settings) ?: machine_obstacle();
}

struct error *program_recording_obstacle(const struct program *program, const char *library,
					 const struct error *refusal)
{
	struct error *obstacle = program_obstacle(program, library);
	if (!obstacle || !program_needs_outside(program))
		return obstacle;
	struct error *both = NULL;
	if (refusal) {
		AUTO_FREE char *remedy = xformat("%s; or %s", refusal->remedy, obstacle->remedy);
		both = error_with_remedy(remedy, "%s; %s", obstacle->message, refusal->message);
	}
	error_free(obstacle);
	return both;
}

struct error *attach_obstacle(const struct settings *settings)
{
	struct error *error = outside_obstacle(settings);
	if (error) {
		AUTO_FREE char *first = error->remedy;
		error->remedy =
			xformat("%s; or preload the recorder, with psym record -- CMD", first);
	}
	return error;
}
