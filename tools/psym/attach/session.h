/* One recording from outside. Apart from its collector, it belongs to one thread. */
#pragma once
#include "psym/attach/attach.h"
#include "psym/attach/collector.h"
#include "psym/attach/young_threads.h"

struct session {
	struct outside_options options;
	struct perf_event_attr attr;
	struct ring_set set;
	struct young_threads young;
	struct collector collector;
	struct trace_batch batch;
	struct tasks tasks;
	struct images *images;
	uint64_t next_poll_ns;
	uint64_t gap_time_ns; /* when records were last lost */
	uint64_t sample_count;
	size_t process_count, running_count; /* recorded, and of those left running at the close */
	/* The command that we started. Its log stays open for its final CPU time. */
	struct traced_process *command;
	bool awaits_command;
	const struct child_end *command_end;
};

/* Prepares the rings. After a failure there is nothing to close. */
struct error *session_open(struct session *session, const struct outside_options *options);

/* Has a child of ours sampled from its exec on. */
struct error *session_follow_command(struct session *session, pid_t pid);

/*
 * Starts sampling running processes, and fails if one of them is refused. is_new says that they
 * have only just started, after their parents: then all their CPU time counts, and they have no
 * descendants to look for.
 */
struct error *session_attach(struct session *session, const pid_list *pids, bool is_new);

/* How long the caller may wait before the next step. */
uint64_t session_patience_ns(const struct session *session);

/* Writes what has happened since the last step. */
void session_step(struct session *session);

/* command_end may be NULL. */
void session_close(struct session *session, const struct child_end *command_end);

/* Descriptors are needed in thousands. Not before a command starts: it would inherit the limit. */
void raise_descriptor_limit(void);

/* In follow.c: takes a record into the tasks and their logs. */
void follow_trace(struct session *session, const struct trace *trace);

/* Likewise: enters a thread that is already running, and if need be its process. NULL if it has
 * gone. */
struct traced_thread *follow_running(struct session *session, pid_t pid, pid_t tid, bool is_new);

/* Likewise: whether psym records the program at path, or if that is NULL the one running now. */
bool follow_is_ours(const struct outside_options *options, pid_t pid, const char *path);

/* Likewise: takes from /proc the mappings that no record has told of. */
void follow_present_mappings(struct traced_process *process);

/* In clocks.c: reads every thread's CPU clock. */
void clocks_read(struct session *session);

/* Likewise: with the records up to that reading followed, charges what the samples missed. */
void clocks_settle(struct session *session, uint64_t now_ns);

/* Likewise: settles a thread and ends its process's log, because it has executed a program. */
void clocks_exec(struct session *session, struct traced_thread *thread, uint64_t time_ns);

/* Likewise: settles a thread that has ended, and removes it. */
void clocks_end_thread(struct session *session, struct traced_thread *thread, uint64_t time_ns);

/* Likewise: ends a process's log, and removes it with the threads that run on. */
void clocks_end_process(struct session *session, struct traced_process *process, uint64_t now_ns);
