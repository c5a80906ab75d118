/* Decodes the records that the kernel writes into a perf event's ring. */
#pragma once
#include <linux/perf_event.h>

#include "capture/unwind/stack_memory.h"

/* Its words lie at bytes + (position & mask), where positions count on through a ring's turns. */
struct perf_record {
	struct perf_event_header header;
	const uint8_t *bytes;
	uint64_t mask;
	uint64_t body; /* the position after the header */
};

struct perf_reader {
	struct perf_event_mmap_page *page;
	uint64_t size;	     /* of the ring: a power of two */
	uint64_t tail, head; /* what is left to read */
};

/* Covers the records that are there now; later ones wait for the next start. */
void perf_reader_start(struct perf_reader *reader, struct perf_event_mmap_page *page,
		       uint64_t ring_size);

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record);

/* Lets the kernel write over the records that have been read. */
void perf_reader_release(const struct perf_reader *reader);

/* A record that has been copied out of its ring. */
struct perf_record perf_record_at(const struct perf_event_header *header);

static inline uint64_t perf_record_word(const struct perf_record *record, size_t index)
{
	return *(const uint64_t *)(record->bytes + ((record->body + 8 * index) & record->mask));
}

/* The number of records that a PERF_RECORD_LOST stands for. */
static inline uint64_t perf_decode_lost(const struct perf_record *record)
{
	return perf_record_word(record, 1);
}

/* Fields that were not asked for are 0. */
struct perf_sample {
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time_ns, addr, id, period;
	size_t callchain_index, callchain_count; /* for perf_record_word */
	size_t stack_index, stack_size;		 /* what the kernel could copy, in bytes */
	bool has_registers;			 /* those of a 64-bit program */
	bool is_32_bit;
	struct registers registers;
};

/*
 * sample_type may have IP, TID, TIME, ADDR, ID, PERIOD, CALLCHAIN, STACK_USER, and REGS_USER with
 * arch.perf_register_mask. Fails if the record is too short for it.
 */
bool perf_decode_sample(const struct perf_record *record, uint64_t sample_type,
			struct perf_sample *sample);

/* The sample's copy of the stack, for unwind_stack. top is as in stack_bounds. */
void perf_sample_memory(const struct perf_record *record, const struct perf_sample *sample,
			struct target *target, uint64_t top, struct stack_memory *memory);
