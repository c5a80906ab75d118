#include "psym/push/delivery.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "psym/ui/terminal.h"

#define FIRST_BACKOFF_NS (SECOND_NS / 2)
#define LONGEST_BACKOFF_NS (30 * SECOND_NS)

enum { ATTEMPTS = 5 };

static volatile sig_atomic_t finish_is_asked;

static void ask_to_finish(int signal_number)
{
	(void)signal_number;
	finish_is_asked = true;
}

void catch_finish_signals(void)
{
	const struct sigaction action = {.sa_handler = ask_to_finish,
					 .sa_flags = SA_RESETHAND | SA_RESTART};
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
}

bool is_asked_to_finish(void)
{
	return finish_is_asked;
}

void pause_for(uint64_t duration_ns)
{
	static bool has_seen_signal;
	sigset_t all, usual;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (has_seen_signal || !finish_is_asked)
		ppoll(NULL, 0, &(struct timespec){duration_ns / SECOND_NS, duration_ns % SECOND_NS},
		      &usual);
	has_seen_signal = finish_is_asked;
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

static struct answer attempt(const struct push_options *options, const struct upload *upload)
{
	static uint64_t allowed_ns;
	if (options->max_age_ns &&
	    upload->start_ns + options->max_age_ns < clock_ns(CLOCK_REALTIME))
		return (struct answer){.outcome = OUTCOME_TOO_OLD};
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (now_ns < allowed_ns)
		pause_for(allowed_ns - now_ns);
	struct answer answer = store_send(options, upload);
	uint64_t rate = store_limits(options->store)->bytes_per_second;
	if (rate)
		allowed_ns = clock_ns(CLOCK_MONOTONIC) + upload->plain_size * SECOND_NS / rate;
	return answer;
}

/* Between half and all of it, so that a fleet does not return in step. */
static uint64_t jittered(uint64_t duration_ns)
{
	return duration_ns - hash_mix(0, clock_ns(CLOCK_MONOTONIC)) % (duration_ns / 2);
}

struct answer deliver(const struct push_options *options, const struct upload *upload)
{
	static bool has_worked;
	uint64_t backoff_ns = FIRST_BACKOFF_NS;
	for (unsigned attempts = 1;; attempts++) {
		struct answer answer = attempt(options, upload);
		bool is_patient = options->follow && !finish_is_asked;
		/* What has worked before may be mended under us, as when a token is renewed. */
		bool may_pass = answer.outcome == OUTCOME_TRY_LATER ||
				(answer.outcome == OUTCOME_NEEDS_SETUP && has_worked && is_patient);
		has_worked |= answer.outcome == OUTCOME_ACCEPTED;
		if (answer.outcome == OUTCOME_ACCEPTED && attempts > 1)
			note("attempt %u went through", attempts);
		if (!may_pass || (!is_patient && attempts >= ATTEMPTS))
			return answer;
		if (attempts == 1)
			note("%s; trying again", answer.error->message);
		error_free(answer.error);
		pause_for(MAX(answer.retry_after_ns, jittered(backoff_ns)));
		backoff_ns = MIN(2 * backoff_ns, LONGEST_BACKOFF_NS);
	}
}
