/*
 * The Go callers of C code. The sample does not have them, so they are read from the goroutine's
 * stack, which stands still while it is in C. A reading counts only if the goroutine is then in the
 * same C function at the same depth, and a sample gets callers only if the readings around it
 * agree.
 */
#pragma once
#include "capture/unwind/call_sites.h"
#include "capture/unwind/stack_memory.h"
#include "psym/attach/trace.h"

enum { CGO_MOST_CALLERS = 128, CGO_PLACES = 256 };

/* A place in a goroutine's stack from which one C function is called. Empty when zeroed. */
struct cgo_place {
	pid_t pid;
	uint64_t fp;
	struct function callee;
	uint64_t read_ns, seen_ns; /* when it was last looked at, and last found in that call */
	uint64_t changed_ns; /* when it was first seen with these callers, after others; else 0 */
	uint16_t changes;    /* a bit for each of the latest readings that differed from the last */
	size_t count;
	uint64_t callers[CGO_MOST_CALLERS];
};

struct cgo_calls {
	uint64_t read_ns;
	struct cgo_place places[CGO_PLACES];
};

/* The return addresses from the frame at fp outwards, for a stack that stops at the call into C;
 * none if they are in doubt. */
struct call_chain cgo_callers(struct cgo_calls *calls, const struct stack_memory *copy,
			      const struct stack *stack, uint64_t fp, uint64_t time_ns);

bool cgo_calls_are_recent(const struct cgo_calls *calls);
