/*
 * Preloaded, this is the least that sampling can cost: the recorder's two sources at FLOOR_HZ, for
 * the first thread, with an empty handler. With FLOOR_SILENT set, the perf event interrupts but
 * sends no signal. It ends by printing how many periods the event counted.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int event;
static long period_ns;

static void do_nothing(int signal_number)
{
	(void)signal_number;
}

__attribute__((constructor)) static void start(void)
{
	period_ns = 1000000000 / strtol(getenv("FLOOR_HZ") ?: "997", NULL, 10);
	signal(SIGURG, do_nothing);

	struct perf_event_attr attr = {.size = sizeof attr,
				       .type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_TASK_CLOCK,
				       .sample_period = period_ns,
				       .exclude_kernel = 1};
	event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (!getenv("FLOOR_SILENT")) {
		fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, getpid()});
		fcntl(event, F_SETSIG, SIGURG);
		fcntl(event, F_SETFL, O_ASYNC);
	}

	timer_t timer;
	struct sigevent delivery = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
	struct itimerspec times = {{0, period_ns}, {0, period_ns}};
	if (event < 0 || timer_create(CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) ||
	    timer_settime(timer, 0, &times, NULL)) {
		perror("floor");
		_exit(1);
	}
}

__attribute__((destructor)) static void finish(void)
{
	long counted_ns;
	if (read(event, &counted_ns, sizeof counted_ns) == sizeof counted_ns)
		fprintf(stderr, "periods = %ld\n", counted_ns / period_ns);
}
