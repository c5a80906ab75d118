/* psym record -p */
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/units.h"
#include "psym/attach/session.h"
#include "psym/attach/target/mapped_files.h"
#include "psym/ui/terminal.h"

static sigset_t block_stop_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup it is ignored, and a blocked signal would arrive all the same. */
	if (signal(SIGHUP, SIG_DFL) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);
	else
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

static bool is_signalled_within(const sigset_t *signals, uint64_t wait_ns)
{
	struct timespec wait = {(time_t)(wait_ns / SECOND_NS), (long)(wait_ns % SECOND_NS)};
	return sigtimedwait(signals, NULL, &wait) > 0;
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
	     !is_signalled_within(signals,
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
	sigset_t signals = block_stop_signals();
	if (is_signalled_within(&signals, options->settings->delay_ns))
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
