/* The engine for probes: a hardware breakpoint in each thread, on a function's entry. */
#pragma once
#include <ucontext.h>

#include "abi/probes.h"
#include "engine/perf/ring_event.h"

/* One breakpoint in one thread. */
struct probe_trap {
	struct ring_event ring;
	uint64_t serial; /* of the breakpoint that it was last set to */
	uint64_t runtime_addr;
};

extern const struct engine probes_engine;

struct perf_event_attr probe_attr(uint64_t runtime_addr);

struct thread;

/* Whether the thread was interrupted at one of its breakpoints. */
bool probes_break_at(const struct thread *thread, const ucontext_t *context);
