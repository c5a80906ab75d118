#include "engine/window.h"

#include "base/sys.h"
#include "engine/remote_switch.h"
#include "self/process.h"
#include "self/record.h"

/* Reading the process's CPU clock walks all its threads: a slow read is repeated less often. */
enum { LEAST_PAUSE_NS = 10 * NS_PER_MS, MOST_PAUSE_NS = 200 * NS_PER_MS, PAUSE_PER_COST = 2000 };

enum { LEAST_PAUSE_PERIODS = 8 };

enum { IDLE_AFTER_NS = 100 * NS_PER_MS, CLOCK_RECORD_NS = 100 * NS_PER_MS };

static uint64_t from_ns, to_ns;
static atomic_bool toggled; /* against PSAMP_PAUSED */
static _Atomic uint64_t opened_ns, closed_ns, next_account_ns;
static _Atomic uint64_t shut_ns;	    /* for how long it was closed before it last opened */
static uint64_t clocked_ns, clocked_cpu_ns; /* as in the latest LOG_CLOCK */
static atomic_bool is_open, has_ended, was_stopped_remotely;

bool window_is_wanted(void)
{
	return toggled == (bool)process.settings.paused;
}

static void set_wanted(bool wanted)
{
	toggled = wanted == (bool)process.settings.paused;
}

static enum remote_command obey_remote_switch(uint64_t now_ns)
{
	enum remote_command command = remote_switch_take(now_ns);
	if (command)
		set_wanted(command == REMOTE_START);
	return command;
}

static bool should_be_open(uint64_t now_ns)
{
	return window_is_wanted() && now_ns >= from_ns && now_ns < to_ns;
}

void window_start(void)
{
	const struct settings *settings = &process.settings;
	from_ns = process.run_start_ns + settings->delay_ns;
	to_ns = settings->duration_ns ? from_ns + settings->duration_ns : UINT64_MAX;
	remote_switch_begin();
	obey_remote_switch(process.start_ns);
	is_open = should_be_open(process.start_ns);
	has_ended = process.start_ns >= to_ns;
	opened_ns = closed_ns = shut_ns = next_account_ns = clocked_cpu_ns = 0;
	clocked_ns = process.start_ns;
	if (!is_open) {
		log_add_flags(LOG_FLAG_WINDOWED);
		writer_skip_earlier_cpu(&own_log);
	}
}

void window_account(uint64_t now_ns)
{
	log_account(MIN(now_ns, to_ns), clock_ns(CLOCK_PROCESS_CPUTIME_ID), !is_open);
	if (is_open != should_be_open(now_ns)) {
		shut_ns += is_open ? 0 : now_ns - closed_ns;
		*(is_open ? &closed_ns : &opened_ns) = now_ns;
		is_open = !is_open;
		log_add_flags(LOG_FLAG_WINDOWED);
	}
	has_ended |= now_ns >= to_ns;
}

void window_advance(uint64_t now_ns)
{
	if (obey_remote_switch(now_ns) == REMOTE_STOP)
		was_stopped_remotely = true;
	bool must_change = is_open != should_be_open(now_ns);
	if (must_change ? !log_lock() : now_ns < next_account_ns || !lock_try(&own_log.lock))
		return;
	now_ns = clock_ns(CLOCK_MONOTONIC);
	window_account(now_ns);
	uint64_t pause_ns = (clock_ns(CLOCK_MONOTONIC) - now_ns) * PAUSE_PER_COST;
	pause_ns = MAX(pause_ns, LEAST_PAUSE_PERIODS * process_period_ns());
	next_account_ns = now_ns + MIN(MAX(pause_ns, LEAST_PAUSE_NS), MOST_PAUSE_NS);
	const struct log_header *header = &own_log.header;
	uint64_t recorded_ns = header->cpu_end_ns - header->cpu_begin_ns - header->cpu_paused_ns;
	/* A process that hardly runs, but for the watcher, does not fill its log with these. */
	bool is_news = is_open && log_is_open() && now_ns >= clocked_ns + CLOCK_RECORD_NS &&
		       recorded_ns >= clocked_cpu_ns + LEAST_PAUSE_PERIODS * process_period_ns();
	if (is_news) {
		clocked_ns = now_ns;
		clocked_cpu_ns = recorded_ns;
	}
	log_unlock();
	if (is_news)
		record_pair(LOG_CLOCK, (now_ns - process.start_ns) / 1000, recorded_ns);
}

void window_set_wanted(bool wanted)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	obey_remote_switch(now_ns); /* or an earlier command would undo this */
	set_wanted(wanted);
	window_advance(now_ns);
}

bool window_take_remote_stop(void)
{
	return was_stopped_remotely && atomic_exchange(&was_stopped_remotely, false);
}

bool window_covers(uint64_t time_ns)
{
	return time_ns >= opened_ns && time_ns < to_ns && (is_open || time_ns < closed_ns);
}

bool window_is_open(void)
{
	return is_open;
}

bool window_is_idle(uint64_t now_ns)
{
	return !is_open && (has_ended || now_ns > closed_ns + IDLE_AFTER_NS);
}

uint64_t window_opened_ns(void)
{
	return opened_ns;
}

uint64_t window_latest_ns(uint64_t now_ns)
{
	return MIN(MIN(now_ns, to_ns), is_open ? UINT64_MAX : closed_ns);
}

uint64_t window_clock_ns(uint64_t now_ns)
{
	uint64_t latest_ns = window_latest_ns(now_ns), before_ns = shut_ns;
	return latest_ns - MIN(latest_ns, before_ns);
}

bool window_has_ended(void)
{
	return has_ended;
}
