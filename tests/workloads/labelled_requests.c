/*
 * Serves short requests, by turns under a label of their own and under a shared one, while
 * other threads compete for its CPU. Prints the seconds for which each label was set.
 */
#include <sched.h>

#include "abi/psamp.h"
#include "scenario.h"

enum { REQUESTS = 1500, RIVALS = 2, SLOW_REQUEST = 700 };

static void *rival(void *unused)
{
	for (;;)
		count_to(1000000);
	return unused;
}

FRAME static double serve(const char *label, int sleep_us)
{
	double start_ms = milliseconds(CLOCK_MONOTONIC);
	psamp_label(label);
	for (double until = start_ms + 0.1 + 0.2 * drand48();
	     milliseconds(CLOCK_MONOTONIC) < until;)
		count_to(5000);
	if (sleep_us)
		usleep(sleep_us);
	psamp_label(NULL);
	return (milliseconds(CLOCK_MONOTONIC) - start_ms) / 1e3;
}

int main(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	REQUIRE(!sched_setaffinity(0, sizeof one, &one));
	pthread_t thread;
	for (int i = 0; i < RIVALS; i++)
		REQUIRE(!pthread_create(&thread, NULL, rival, NULL));
	static double requests[REQUESTS];
	double route = 0;
	for (int i = 0; i < REQUESTS; i++) {
		char label[32];
		snprintf(label, sizeof label, "request %d", i);
		requests[i] = serve(label, i == SLOW_REQUEST ? 300000 : 0);
		route += serve("route", 0);
	}
	printf("{\"route\": %.9f", route);
	for (int i = 0; i < REQUESTS; i++)
		printf(", \"request %d\": %.9f", i, requests[i]);
	puts("}");
}
