#include "profile/query/endings.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "log/file.h"

/* Its pid means something only in this namespace, and since this boot. */
static bool is_gone(const struct log_header *header)
{
	struct stat namespace;
	uint64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	return llabs((int64_t)(header->start_realtime_ns - header->start_ns - boot_ns)) <
		       (int64_t)SECOND_NS &&
	       !stat("/proc/self/ns/pid", &namespace) &&
	       namespace.st_ino == header->pid_namespace && kill((pid_t)header->pid, 0) &&
	       errno == ESRCH;
}

/* It may have exited since its log was read. */
static bool was_killed(const struct profile_process *process)
{
	if (!is_gone(&process->header))
		return false;
	struct log_input now = {.path = process->log_path};
	struct error *error = log_read_header(&now, &(bool){0});
	bool has_not_exited = !error && now.header.state == LOG_RUNNING;
	error_free(error);
	return has_not_exited;
}

struct ending process_ending(const struct profile_process *process)
{
	const struct log_header *header = &process->header;
	if (header->ending == LOG_ENDING_EXIT)
		return (struct ending){ENDING_EXIT, header->ending_code};
	if (header->ending == LOG_ENDING_SIGNAL)
		return (struct ending){ENDING_SIGNAL, header->ending_code};
	if (header->state == LOG_DETACHED)
		return (struct ending){.kind = ENDING_DETACHED};
	/* These exit unnoticed. */
	if (header->state != LOG_RUNNING || header->flags & (LOG_FLAG_GO | LOG_FLAG_SANDBOXED))
		return (struct ending){.kind = ENDING_UNKNOWN};
	bool is_watched =
		header->ending == LOG_ENDING_AWAITED && !(header->flags & LOG_FLAG_OUTSIDE);
	return (struct ending){.kind = is_watched && was_killed(process) ? ENDING_KILLED
									 : ENDING_OPEN};
}

struct phrase {
	char text[40];
};

static struct phrase phrase(struct ending ending)
{
	static const char *const signals[] = {
		[SIGHUP] = "HUP",   [SIGINT] = "INT",	[SIGQUIT] = "QUIT", [SIGILL] = "ILL",
		[SIGTRAP] = "TRAP", [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
		[SIGKILL] = "KILL", [SIGSEGV] = "SEGV", [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM",
		[SIGTERM] = "TERM", [SIGXCPU] = "XCPU", [SIGXFSZ] = "XFSZ", [SIGSYS] = "SYS"};
	static const char *const others[] = {[ENDING_UNKNOWN] = "",
					     [ENDING_KILLED] = "killed or crashed",
					     [ENDING_OPEN] = "still running or killed",
					     [ENDING_DETACHED] = "left running"};
	struct phrase result;
	if (ending.kind == ENDING_EXIT)
		snprintf(result.text, sizeof result.text, "exit status %u", ending.code);
	else if (ending.kind != ENDING_SIGNAL)
		snprintf(result.text, sizeof result.text, "%s", others[ending.kind]);
	else if (ending.code < COUNT_OF(signals) && signals[ending.code])
		snprintf(result.text, sizeof result.text, "killed by SIG%s", signals[ending.code]);
	else
		snprintf(result.text, sizeof result.text, "killed by signal %u", ending.code);
	return result;
}

/* Being asked to stop is how a server ends, and shells and the JVM pass that on as 128 + N. */
static bool is_failure(struct ending ending)
{
	if (ending.kind != ENDING_EXIT && ending.kind != ENDING_SIGNAL)
		return ending.kind == ENDING_KILLED;
	unsigned signal = ending.kind == ENDING_EXIT ? ending.code - 128 : ending.code;
	return ending.code && signal != SIGTERM && signal != SIGINT && signal != SIGHUP;
}

/* For each process, whether it is an image of the first one of its run. To be freed. */
static bool *find_commands(const struct profile *profile)
{
	bool *is_command = xcalloc(profile->processes.count, sizeof *is_command);
	struct intmap firsts = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		uint32_t *first = intmap_slot(&firsts, process->run);
		if (*first == INTMAP_NONE)
			*first = (uint32_t)i;
		const struct log_header *header = &profile->processes.at[*first].header;
		is_command[i] = process->pid == header->pid &&
				process->header.pid_namespace == header->pid_namespace;
	}
	intmap_free(&firsts);
	return is_command;
}

char *endings_summary(const struct profile *profile)
{
	AUTO_FREE bool *is_command = find_commands(profile);
	struct ending shown = {0};
	size_t failed = 0, open = 0;
	for (size_t i = 0; i < profile->processes.count; i++) {
		struct ending ending = process_ending(&profile->processes.at[i]);
		bool has_failed = is_failure(ending), is_open = ending.kind == ENDING_OPEN;
		if (is_command[i] && profile->run_count <= 1 && ending.kind) {
			shown = ending;
			continue;
		}
		failed += has_failed;
		open += is_open;
	}
	AUTO_FREE char *failures =
		failed ? xformat(", %zu %sfailed", failed, shown.kind ? "other " : "")
		       : xstrdup("");
	AUTO_FREE char *all = open ? xformat("%s%s, %zu still running or killed",
					     phrase(shown).text, failures, open)
				   : xformat("%s%s", phrase(shown).text, failures);
	return *all ? xstrdup(all + strspn(all, ", ")) : NULL;
}

#define OVERRULE "--any-ending compares them all the same"

static struct error *refusal(const struct profile_process *process, const char *side,
			     struct ending ending)
{
	bool is_unseen = ending.kind == ENDING_KILLED || ending.kind == ENDING_OPEN;
	return error_with_remedy(
		is_unseen ? "record whole runs with psym record, which sees any signal; " OVERRULE
			  : "record a run that succeeds; " OVERRULE,
		"%s %s in a run %s the change (%s): %s", process->comm,
		ending.kind == ENDING_OPEN ? "has not exited" : "failed", side, phrase(ending).text,
		process->log_path);
}

static const char *const side_names[] = {"before", "after"};

static struct error *compare_commands(const struct profile *const profiles[2])
{
	struct ending first = {0};
	for (int side = 0; side < 2; side++) {
		AUTO_FREE bool *is_command = find_commands(profiles[side]);
		for (size_t i = 0; i < profiles[side]->processes.count; i++) {
			const struct profile_process *process = &profiles[side]->processes.at[i];
			if (!is_command[i] || process->header.ending == LOG_ENDING_UNKNOWN)
				continue;
			struct ending ending = process_ending(process);
			bool is_window = process->header.flags & LOG_FLAG_WINDOWED;
			if (is_failure(ending) || (ending.kind == ENDING_OPEN && !is_window))
				return refusal(process, side_names[side], ending);
			if (!first.kind)
				first = ending;
			if (ending.kind && (ending.kind != first.kind || ending.code != first.code))
				return error_with_remedy(
					"end each run in the same way; " OVERRULE,
					"the runs ended differently (%s, and %s): %s",
					phrase(first).text, phrase(ending).text, process->log_path);
		}
	}
	return NULL;
}

/* Whether the processes of that name did a good part of the work, and all succeeded. */
static bool does_the_work(const struct profile *profile, const char *comm)
{
	enum { LEAST_PERCENT = 5 };
	uint64_t weight = 0;
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		if (strcmp(process->comm, comm) != 0)
			continue;
		if (process->header.state == LOG_RUNNING || is_failure(process_ending(process)))
			return false;
		weight += process->weight;
	}
	return weight > profile->total_weight / 100 * LEAST_PERCENT;
}

/*
 * A script may hide the failure of the program that it runs. Some children fail in any run, as grep
 * does, and a pool kills some of its workers: so a program counts if all of a run's copies failed.
 */
static struct error *find_failed_program(const struct profile *profile, const char *side,
					 const struct profile *other)
{
	enum { SETTLED = 1 };
	struct intmap programs = {0};
	struct error *error = NULL;
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < profile->processes.count && !error; i++) {
			const struct profile_process *process = &profile->processes.at[i];
			struct ending ending = process_ending(process);
			uint32_t *state = intmap_slot(
				&programs, hash_mix(process->run, (uintptr_t)process->comm));
			if (*state == SETTLED || (!pass && is_failure(ending)))
				continue;
			*state = SETTLED;
			if (pass && does_the_work(other, process->comm))
				error = refusal(process, side, ending);
		}
	}
	intmap_free(&programs);
	return error;
}

struct error *endings_compare(const struct profile *before, const struct profile *after)
{
	return compare_commands((const struct profile *[]){before, after})
		       ?: find_failed_program(after, side_names[1], before)
				  ?: find_failed_program(before, side_names[0], after);
}
