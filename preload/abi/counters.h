/* The events that perf_event_open counts, by the names that perf gives them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_COUNTERS = 8 }; /* sampled at once */

enum counter_kind {
	COUNTER_HARDWARE,
	COUNTER_FAULTS,	   /* config holds FAULTS_* bits; getrusage has the total */
	COUNTER_IN_KERNEL, /* never happens in user space, so it cannot be sampled */
};

enum { FAULTS_MINOR = 1, FAULTS_MAJOR = 2 };

/* It holds no pointers, which the loader would have to relocate in every process. */
struct counter {
	char name[24], alias[24];
	char meaning[56];
	enum counter_kind kind;
	uint32_t least_period; /* below it, the handler alone would overflow the counter again */
	uint32_t type;	       /* PERF_TYPE_* */
	uint64_t config;
};

/* Ends with an empty name. */
extern const struct counter counter_table[];

/* Finds a name, an alias or a raw code such as r01c2, with or without perf's ":u". */
bool counter_find(const char *name, size_t length, struct counter *counter);

/* Whether it is the one that the clock can stand in for. */
bool counter_is_cycles(const struct counter *counter);

/* Why perf_event_open answered with this errno, for people. */
const char *counter_refusal(int error, bool has_seccomp_filter);

#define COUNTER_IN_KERNEL_REASON                                                                   \
	"it happens in the kernel, which is never sampled; try psym stat, or the wall "            \
	"event for where threads wait"
