/* Opens events on threads that are running, and may be starting others. */
#include <errno.h>

#include "psym/attach/obstacles.h"
#include "psym/attach/session.h"
#include "psym/ui/terminal.h"

/*
 * What a thread starts inherits its events, so each pass need only catch what the threads of the
 * one before started too early. A process that keeps starting threads would never let the passes
 * end.
 */
enum { MOST_PASSES = 5 };

static int attach_thread(struct session *session, pid_t pid, pid_t tid, bool is_new)
{
	int cause = events_open(&session->set.events, &session->set, session->attr, tid);
	return cause ?: follow_running(session, pid, tid, is_new) ? 0 : ESRCH;
}

/* Returns 0 or an errno. A thread that has ended is no failure. */
static int attach_process(struct session *session, pid_t pid, bool is_new)
{
	size_t count_before = session->tasks.thread_count;
	pid_list threads = proc_threads(pid);
	int cause = 0;
	for (size_t i = 0; i < threads.count && !cause; i++) {
		if (!tasks_find_thread(&session->tasks, threads.at[i]))
			cause = attach_thread(session, pid, threads.at[i], is_new);
		cause = cause == ESRCH ? 0 : cause;
	}
	vector_free(&threads);
	/* Only from now on is there a record of whatever any thread maps. */
	if (session->tasks.thread_count > count_before)
		follow_present_mappings(tasks_find_process(&session->tasks, pid));
	return cause;
}

static struct error *attach_once(struct session *session, const pid_list *pids, bool is_new,
				 pid_list *refused)
{
	pid_list all = {0};
	for (size_t i = 0; i < pids->count; i++)
		*vector_add(&all) = pids->at[i];
	if (!is_new)
		proc_add_descendants(&all);
	struct error *error = NULL;
	for (size_t i = 0; i < all.count && !error; i++) {
		int cause = pid_list_has(refused, all.at[i])
				    ? 0
				    : attach_process(session, all.at[i], is_new);
		error = cause ? explain_refusal(cause, all.at[i]) : NULL;
		if (i >= pids->count && cause == EACCES) {
			*vector_add(refused) = all.at[i];
			warning(error);
			error = NULL;
		}
	}
	vector_free(&all);
	return error;
}

struct error *session_attach(struct session *session, const pid_list *pids, bool is_new)
{
	pid_list refused = {0};
	struct error *error = NULL;
	size_t count_before = SIZE_MAX;
	for (int pass = 0;
	     pass < MOST_PASSES && !error && session->tasks.thread_count != count_before; pass++) {
		count_before = session->tasks.thread_count;
		error = attach_once(session, pids, is_new, &refused);
	}
	vector_free(&refused);
	return error;
}
