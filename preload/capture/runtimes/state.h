/* What the readers of all runtimes in one target share. */
#pragma once
#include "capture/runtimes/functions.h"
#include "capture/target.h"

/* What a LOG_RUNTIME record says. */
struct runtime_report {
	_Atomic uint32_t revision; /* 0 if there is nothing to say; raised after each change */
	enum log_runtime_status status;
	char name[64];
};

struct runtimes {
	struct runtime_report reports[LOG_LANGUAGES];
	struct cpython *_Atomic cpython;
	_Atomic uint32_t greenlet_module_id;
	struct hotspot *_Atomic hotspot;
	struct function_table functions;
};

/* Maps the state at its first use, so that a native program has none. NULL without memory. */
struct runtimes *runtimes_of(struct target *target);

void runtimes_report(struct target *target, enum log_language language,
		     enum log_runtime_status status, const char *name);

static inline uint64_t function_frame(uint32_t id, uint32_t line)
{
	return frame_interpreted(function_payload(id, line));
}

static inline uint64_t mark_frame(enum log_mark mark)
{
	return function_frame(0, mark);
}

/* A thread that has not moved since its native stack was walked. */
struct runtime_thread {
	uint64_t descriptor; /* its pthread_t; 0 if it is unknown, or the thread has moved on */
	/* As in stack_memory. Only the calling thread can be read without it. */
	bool (*fetch)(void *source, uint64_t address, void *buffer, size_t size);
	void *source;
};
