#include "profile/query/wait_purpose.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "profile/query/totals.h"

enum { TRUNCATED_DEPTH = 2 };

static const struct {
	enum wait_purpose purpose;
	const char *call;
} calls[] = {
	{WAIT_FOR_WORK, "@(accept*|pause|rt_sigsuspend|rt_sigtimedwait)"},
	{WAIT_FOR_EVENTS, "@(epoll_*wait*|io_*getevents)"},
	{WAIT_FOR_EXIT, "@(wait4|waitid)"},
	{WAIT_ON_CONDITION, "futex*"},
	{WAIT_IN_POLL, "@(*poll|io_uring_enter)"},
	{WAIT_IN_SLEEP, "@(*nanosleep|*select*)"}, /* CPython sleeps in select before 3.11 */
};

/*
 * Functions of runtimes and servers. Those from the wait up to the nearest of the program's own
 * count, and the first row that fits one holds. A loop that also runs the program's work is known
 * by the function that it calls to wait: the next one in Python or Java.
 */
static const struct known_wait {
	enum wait_purpose purpose;
	const char *function, *callee;
} known_waits[] = {
	{WAIT_FOR_WORK, "*.@(ThreadPoolExecutor.getTask|ForkJoinPool.awaitWork)", NULL},
	{WAIT_FOR_WORK, "*.@(ServerSocket|ServerSocketChannelImpl).accept", NULL},
	{WAIT_FOR_WORK, "*.@(TaskQueue.@(take|poll)|QueuedThreadPool*.idleJobPoll)", NULL},
	{WAIT_FOR_WORK, "java.util.TimerThread.mainLoop", "java.lang.Object.wait"},
	{WAIT_FOR_WORK, "py::@(socket.accept|SyncWorker.wait|Arbiter.@(sleep|wait_*))", NULL},
	{WAIT_FOR_WORK, "py::@(*._run_once|*.serve_forever|ThreadWorker.*)",
	 "py::*Selector.select"},
	{WAIT_FOR_WORK, "py::ThreadWorker.run", "py::wait"},
	{WAIT_FOR_WORK, "py::*.handle_one_request", "py::SocketIO.readinto"},
	{WAIT_FOR_WORK, "py::Pool._handle_@(workers|tasks|results)", "py::*@(wait*|recv|get)"},
	{WAIT_FOR_WORK, "py::_ExecutorManagerThread.wait_result_broken_or_wakeup", NULL},
	{WAIT_FOR_WORK, "py::_process_worker", "py::Queue.get"},
	{WAIT_FOR_WORK, "py::worker", "py::SimpleQueue.get"},
	{WAIT_FOR_WORK, "runtime.@(find[rR]unnable|stopm|sysmon|templateThread)", NULL},
	{WAIT_FOR_WORK, "@(uv__io_poll|g_main_context_iterate*|ServerLoop)", NULL},
	{WAIT_FOR_EXIT, "java.lang.@(Thread.join|ProcessImpl.waitFor)", NULL},
	{WAIT_FOR_RESULT, "java.util.concurrent.*Future*.@(get|join)", NULL},
	{WAIT_FOR_RESULT, "java.util.concurrent.@(*Latch|*Barrier|Semaphore|ForkJoinTask).*", NULL},
	{WAIT_FOR_RESULT, "java.util.concurrent.*.@(awaitTermination|put)", NULL},
	{WAIT_FOR_RESULT, "py::@(Future.*|ApplyResult.*|Semaphore.*|Barrier.*)", NULL},
	{WAIT_FOR_RESULT, "py::@(Queue.put|Queue.join|as_completed)", NULL},
	{WAIT_FOR_RESULT, "py::wait", "py::Event.wait"},
	{WAIT_FOR_RESULT, "std::@(*future*|__atomic_futex_unsigned*)", NULL},
	{WAIT_ON_QUEUE, "@(py::*Queue.get|java.util.concurrent.*@(Queue|Deque).@(take|poll)*)",
	 NULL},
	{WAIT_IN_SLEEP, "java.lang.Thread.sleep*", NULL},
};

/* By the name in profile.locks. */
static const struct {
	enum wait_purpose purpose;
	const char *kind;
} lock_kinds[] = {
	{WAIT_FOR_EXIT, "@(join|Python joins)"},
	{WAIT_FOR_RESULT, "barrier"},
	{WAIT_ON_QUEUE, "Python queues"},
	{WAIT_ON_SEMAPHORE, "semaphore"},
};

/* The bits of wait_reader.traits. Those below are for the rows of known_waits. */
enum trait {
	WRAPPER = COUNT_OF(known_waits), /* it only passes a call on, into a thread or a wait */
	THREAD_START,
	JAVA_MAIN,
	TAKES_WORK,
	EVENT_LOOP,
	EVENTS_IN_WORK, /* PostgreSQL waits in these as it does for its client */
	IS_READ,
};

_Static_assert(IS_READ < 64, "traits are bits");

/* In upper or lower case. */
static const char *const trait_patterns[IS_READ] = {
	[WRAPPER] = ("@(*lambda*|*closure*|*::operator|py::<module>|*cond*wait*|*dequeue|"
		     "*queue*@(pop|get|take|wait)*|*@(pop|get|take)*queue)"),
	[THREAD_START] = "@(java.lang.Thread.run*|py::@(Thread|Timer|*Process|Popen).*|py::_run_*)",
	[JAVA_MAIN] = "!(py::*).main",
	[TAKES_WORK] = "@(*@(wait|get|take|next|pop)?(_|_for_|for)@(work|job|task)?(s)|*idle*)",
	[EVENT_LOOP] = ("@(aeMain|ngx_process_events*|WaitEventSetWait|ev_run|*poll_loop|"
			"*event?(_base)?(_)loop*|*Poller.run|*Selector*.@(run|select))"),
	[EVENTS_IN_WORK] = "@(ProcSleep|pg_sleep|SyncRepWaitForLSN|ExecutorRun)",
};

/* Without the parameters that Java's and C++'s names end in. */
static bool is_called(const struct profile_function *function, const char *pattern, int flags)
{
	char name[256];
	snprintf(name, sizeof name, "%.*s", (int)strcspn(function->name, "("), function->name);
	return !fnmatch(pattern, name, FNM_EXTMATCH | flags);
}

static bool has_trait(const struct wait_reader *reader, uint32_t node, size_t trait)
{
	const struct profile_function *function = node_function(reader->profile, node);
	uint64_t *traits = &reader->traits[node_frame(reader->profile, node)->function];
	for (size_t i = *traits ? IS_READ : 0; i < IS_READ; i++)
		if (i < WRAPPER ? is_called(function, known_waits[i].function, 0)
				: is_called(function, trait_patterns[i], FNM_CASEFOLD))
			*traits |= UINT64_C(1) << i;
	*traits |= UINT64_C(1) << IS_READ;
	return *traits >> trait & 1;
}

static enum wait_purpose purpose_of_call(const struct profile_function *leaf,
					 const struct lock_kind *lock)
{
	for (size_t i = 0; lock && i < COUNT_OF(lock_kinds); i++)
		if (!fnmatch(lock_kinds[i].kind, lock->name, FNM_EXTMATCH))
			return lock_kinds[i].purpose;
	char call[32];
	if (sscanf(leaf->name, "[syscall %31[^]]", call) != 1)
		return WAIT_IN_WORK;
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (!fnmatch(calls[i].call, call, FNM_EXTMATCH))
			return calls[i].purpose;
	return WAIT_IN_WORK;
}

static const struct known_wait *known_wait_at(const struct wait_reader *reader, uint32_t node)
{
	const struct profile *profile = reader->profile;
	const struct profile_function *callee = NULL;
	size_t best = COUNT_OF(known_waits);
	for (; node != PROFILE_NONE; node = profile->nodes.at[node].parent) {
		for (size_t i = 0; i < best; i++)
			if (has_trait(reader, node, i) &&
			    (!known_waits[i].callee ||
			     (callee && is_called(callee, known_waits[i].callee, 0))))
				best = i;
		if (reader->is_own[node_frame(profile, node)->function])
			break;
		if (node_function(profile, node)->kind == FUNCTION_JIT)
			callee = node_function(profile, node);
	}
	return best < COUNT_OF(known_waits) ? &known_waits[best] : NULL;
}

/* Fills in the rest, and settles the purpose if the program's own names give it away. */
static void read_callers(const struct wait_reader *reader, uint32_t node, struct wait *wait)
{
	const struct profile *profile = reader->profile;
	bool has_met_own = false, is_event_loop = false, is_in_work = false;
	bool can_take_work = wait->purpose >= WAIT_ON_QUEUE && wait->purpose <= WAIT_ON_SEMAPHORE;
	for (; node != PROFILE_NONE; node = profile->nodes.at[node].parent) {
		const struct profile_function *function = node_function(profile, node);
		bool is_own = reader->is_own[node_frame(profile, node)->function];
		bool is_runtime = function->kind == FUNCTION_JIT;
		bool is_framework =
			has_met_own && is_runtime && !has_trait(reader, node, THREAD_START);
		has_met_own |= is_own;
		wait->depth += is_pseudo(function, "[truncated]") ? TRUNCATED_DEPTH : 0;
		wait->is_in_runtime |= is_runtime;
		wait->is_in_java_main |= is_runtime && has_trait(reader, node, JAVA_MAIN);
		is_event_loop |=
			has_trait(reader, node, EVENT_LOOP) &&
			(!wait->is_in_runtime || (is_own && wait->depth <= EVENT_LOOP_DEPTH));
		is_in_work |= has_trait(reader, node, EVENTS_IN_WORK);
		if (!(is_own || is_framework) || has_trait(reader, node, WRAPPER))
			continue;
		if (!wait->depth++ && can_take_work && has_trait(reader, node, TAKES_WORK))
			wait->purpose = WAIT_FOR_WORK;
		wait->named_depth += function->kind != FUNCTION_UNNAMED;
	}
	if (wait->purpose == WAIT_FOR_EVENTS && (is_in_work || is_event_loop))
		wait->purpose = is_in_work ? WAIT_IN_WORK : WAIT_FOR_WORK;
}

struct wait wait_at(const struct wait_reader *reader, uint32_t leaf, const struct lock_kind *lock)
{
	if (lock && lock->is_exclusive)
		return (struct wait){.purpose = WAIT_IN_WORK};
	const struct known_wait *known = known_wait_at(reader, leaf);
	struct wait wait = {
		.purpose = known ? known->purpose
				 : purpose_of_call(node_function(reader->profile, leaf), lock)};
	if (wait.purpose != WAIT_IN_WORK && wait.purpose != WAIT_FOR_WORK)
		read_callers(reader, leaf, &wait);
	return wait;
}
