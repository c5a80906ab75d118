/* The kernel's records, decoded and copied out of their ring. */
#pragma once
#include "base/arch.h"
#include "psym/attach/proc.h"
#include "psym/attach/rings.h"

enum trace_kind {
	TRACE_SAMPLE,
	TRACE_MAPPING, /* executable ones only */
	TRACE_FORK,    /* a new thread or process */
	TRACE_EXEC,
	TRACE_NAME,
	TRACE_EXIT,
	TRACE_SWITCH_IN,
	TRACE_SWITCH_OUT,
	TRACE_LOST,
	TRACE_THROTTLE,
	TRACE_UNTHROTTLE,
};

struct trace {
	size_t size; /* with data; the next one follows */
	enum trace_kind kind;
	pid_t pid, tid;
	int cpu;
	uint64_t time_ns;
	uint64_t event;	 /* the id of the event that we opened, also where it was inherited */
	uint64_t stream; /* that of the inherited copy */
	union {
		/* data holds the call chain, and then the copy of the stack. */
		struct {
			bool is_in_kernel, has_registers, is_32_bit;
			bool is_stack_cut; /* there was more to copy */
			size_t chain_count, stack_size;
			struct registers registers;
		} sample;
		/* data holds the path. */
		struct {
			uint64_t start, size, file_offset, inode;
		} mapping;
		struct {
			pid_t pid, tid;
		} parent;
		char name[TASK_NAME_SIZE];
		uint64_t lost_count;
	};
	uint64_t data[];
};

struct trace_batch {
	char *bytes;
	size_t size, capacity;
	bool has_gaps; /* a ring was full. TRACE_LOST says so only once there is room again */
};

#define FOR_EACH_TRACE(each, batch)                                                                \
	for (const struct trace *each = (const void *)(batch)->bytes;                              \
	     (const char *)each < (batch)->bytes + (batch)->size;                                  \
	     each = (const void *)((const char *)each + each->size))

/* What every event must ask for whose records are decoded here. */
#define TRACE_ID_FIELDS                                                                            \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)
#define TRACE_SAMPLE_FIELDS                                                                        \
	(TRACE_ID_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/*
 * Moves the records up to until_ns into the batch, in order of time. A record is published before
 * anything that it causes, so none is missed if until_ns had passed before the call.
 */
void trace_drain(const struct ring_set *set, const struct perf_event_attr *attr, uint64_t until_ns,
		 struct trace_batch *batch);

/* Else its path is like "//anon" or "[vdso]". */
static inline bool mapping_has_file(const struct trace *mapping)
{
	return mapping->mapping.inode;
}

/* What the kernel found as it took the sample: a pc, and then return addresses. */
struct call_chain {
	const uint64_t *addresses;
	size_t count;
};

/* context is PERF_CONTEXT_KERNEL, or PERF_CONTEXT_USER for what frame pointers lead to. */
struct call_chain trace_chain(const struct trace *sample, uint64_t context);
