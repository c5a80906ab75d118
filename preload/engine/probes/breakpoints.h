/* What the processor's breakpoints are set on. Every thread follows this table. */
#pragma once
#include <linux/perf_event.h>

#include "abi/probes.h"

struct probe;

enum breakpoint_role {
	BREAKPOINT_FREE,
	BREAKPOINT_CALL,
	BREAKPOINT_RESOLVER, /* of an ifunc whose library cannot run yet */
	BREAKPOINT_LOADER,   /* where the loader tells debuggers of libraries */
};

struct breakpoint {
	enum breakpoint_role role;
	uint64_t serial; /* never the same for two settings; 0 while free */
	uint64_t runtime_addr;
	uint64_t object; /* the fingerprint of the file that it is in */
	struct probe *probe;
	struct place places[MAX_PROBE_VALUES];
};

uint64_t breakpoint_serial(size_t slot);

/* Copies the slot. Returns false if it is free. */
bool breakpoint_get(size_t slot, struct breakpoint *copy);

/* Replaces the slot unless its serial has changed. */
void breakpoint_replace(size_t slot, uint64_t serial, const struct breakpoint *breakpoint);

/* Takes a free slot, else the loader's. */
bool breakpoint_add(const struct breakpoint *breakpoint);

/* Keeps a breakpoint in the loader if that is wanted and a slot is free. */
void breakpoints_watch_loader(bool wanted);

/* How many slots belong to the probe; with NULL, to the loader. */
size_t breakpoints_of(const struct probe *probe);

/* Whether the probe has one in that file. */
bool breakpoints_are_in(const struct probe *probe, uint64_t object);

void breakpoints_after_fork(void);

/* The perf event for a breakpoint there. */
struct perf_event_attr probe_attr(uint64_t runtime_addr);
