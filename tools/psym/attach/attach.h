/* Recording from outside: psym opens the perf events, unwinds the samples and writes the logs. */
#pragma once
#include "abi/settings.h"
#include "base/error.h"
#include "psym/attach/proc.h"
#include "psym/launch/child.h"
#include "psym/launch/program.h"

struct outside_options {
	const struct settings *settings;
	uint64_t run;
	bool wants_kernel;	 /* its frames, if we have the rights */
	bool leaves_preloaded;	 /* programs that load libpsamp.so record themselves */
	bool is_below_preloaded; /* the command is such a program, or is taken for one */
};

/* Each text holds process ids between commas or blanks. A thread's id stands for its process. */
struct error *parse_pids(const char *const *texts, pid_list *pids);

/* Each of these says why something cannot be done, or returns NULL. */

/* Recording from outside at all, on this machine and with these settings. */
struct error *outside_obstacle(const struct settings *settings);

/* The same for a user who could restart the program instead. */
struct error *attach_obstacle(const struct settings *settings);

/* Recording this process, if there is no attach_obstacle. */
struct error *process_obstacle(pid_t pid);

/* Recording a program in either way. refusal is the outside_obstacle. */
struct error *program_recording_obstacle(const struct program *program, const char *library,
					 const struct error *refusal);

/* Showing the kernel's frames. */
struct error *kernel_obstacle(void);

/* Records the processes and their descendants until they end, the time is up or a signal comes. */
struct error *record_running(const pid_list *pids, const struct outside_options *options);

struct launch;

/*
 * Records a child that child_run is about to let go. Below a preloaded command it waits for a
 * program that needs it, so that those that record themselves pay for no second sampler.
 */
struct error *launch_begin(const struct outside_options *options, pid_t pid,
			   struct launch **launch);

/* Warns of what it could not record. launch may be NULL. */
void launch_end(struct launch *launch, const struct child_end *end);
