/* A perf event without a descriptor: it lives for as long as it is mapped. */
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct perf_mapping {
	struct perf_event_mmap_page *page; /* NULL if there is no event */
	size_t ring_size;		   /* the ring follows the first page */
};

struct perf_request {
	struct perf_event_attr attr; /* size and the exclusion of the kernel are added */
	int tid;
	size_t ring_size;      /* 0, or a power of two that is at least a page */
	bool signals;	       /* each overflow raises the sample signal in that thread */
	uint64_t most_signals; /* after which it stops itself, with POLL_HUP; 0 for no limit */
};

/* In place of -errno. */
enum {
	PERF_NO_LOCKED_MEMORY = -4000, /* the event opened, but that limit forbids its mapping */
	PERF_TASK_LIMIT,	       /* there was no room for the thread that opens it */
	PERF_NO_THREAD,		       /* that thread is forbidden */
};

/* Returns 0, -errno or one of those. */
long perf_map(struct perf_request *request, struct perf_mapping *mapping);

void perf_unmap(struct perf_mapping *mapping);

/* 0 if perf_event_open gets as far as reading its arguments, else -errno. Opens nothing. */
long perf_is_refused(void);
