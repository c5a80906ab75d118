/* psym record -p */
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/units.h"
#include "psym/attach/session.h"
#include "psym/attach/target/mapped_files.h"
#include "psym/ui/terminal.h"

/* An ignored signal, as SIGHUP is under nohup, would arrive all the same if it were blocked. */
static void add_unless_ignored(sigset_t *signals, int number)
{
	if (signal(number, SIG_DFL) == SIG_IGN)
		signal(number, SIG_IGN);
	else
		sigaddset(signals, number);
}

static sigset_t block_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	add_unless_ignored(&signals, SIGHUP);
	add_unless_ignored(&signals, SIGTSTP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

/* Returns whether a signal ends the recording. session may be NULL. */
static bool is_ended_within(struct session *session, const sigset_t *signals, uint64_t wait_ns)
{
	for (uint64_t end_ns = perf_clock_ns() + wait_ns;;
	     wait_ns = end_ns - MIN(end_ns, perf_clock_ns())) {
		struct timespec wait = {(time_t)(wait_ns / SECOND_NS), (long)(wait_ns % SECOND_NS)};
		int number = sigtimedwait(signals, NULL, &wait);
		if (number != SIGTSTP)
			return number > 0;
		/* A short period would slow the target for as long as we are stopped. */
		if (session)
			varied_events_close(&session->young.varied);
		take_default_action(SIGTSTP);
	}
}

static void show_progress(const struct session *session, uint64_t elapsed_ns)
{
	AUTO_FREE char *line = xformat(
		"recording %zu process%s: %.0f s, %s samples; Ctrl-C ends", session->process_count,
		session->process_count == 1 ? "" : "es", (double)elapsed_ns / SECOND_NS,
		amount(LOG_UNIT_COUNT, session->sample_count).text);
	progress(line, elapsed_ns, session->options.settings->duration_ns);
}

static void run(struct session *session, const sigset_t *signals)
{
	uint64_t start_ns = perf_clock_ns();
	uint64_t duration_ns = session->options.settings->duration_ns ?: UINT64_MAX;
	for (uint64_t elapsed_ns = 0;
	     elapsed_ns < duration_ns && !LIST_EMPTY(&session->tasks.processes) &&
	     !is_ended_within(session, signals,
			      MIN(duration_ns - elapsed_ns, session_patience_ns(session)));
	     elapsed_ns = perf_clock_ns() - start_ns) {
		session_step(session);
		show_progress(session, elapsed_ns);
	}
	progress_end();
}

struct error *record_running(const pid_list *pids, const struct outside_options *options)
{
	perf_clock_start();
	sigset_t signals = block_signals();
	if (is_ended_within(NULL, &signals, options->settings->delay_ns))
		return NULL;
	raise_descriptor_limit();
	mapped_files_survive_truncation();
	struct session session;
	struct error *error = session_open(&session, options);
	if (error)
		return error;
	error = session_attach(&session, pids, false);
	if (!error)
		run(&session, &signals);
	session_close(&session, NULL);
	return error;
}
