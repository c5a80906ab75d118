/* A perf event without a descriptor: it lives for as long as it is mapped. */
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct registers;

struct perf_mapping {
	struct perf_event_mmap_page *page; /* NULL if there is no event */
	size_t ring_size;		   /* the ring follows the first page */
};

struct perf_request {
	struct perf_event_attr attr; /* size and the exclusion of the kernel are added */
	int tid;
	size_t ring_size; /* 0, or a power of two that is at least a page */
	bool signals;	  /* each overflow raises the sample signal in that thread */
};

/* In place of an errno: the event opened, but the locked-memory limit forbids its mapping. */
enum { PERF_NO_LOCKED_MEMORY = -4000 };

/* Returns 0 or -errno. */
long perf_map(struct perf_request *request, struct perf_mapping *mapping);

void perf_unmap(struct perf_mapping *mapping);

/* 0 if perf_event_open gets as far as reading its arguments, else -errno. Opens nothing. */
long perf_is_refused(void);

/* Reads the registers that follow the word at position. Returns the position of the last. */
uint64_t perf_read_registers(const struct perf_mapping *mapping, uint64_t position,
			     struct registers *registers);

static inline const uint8_t *perf_ring(const struct perf_mapping *mapping)
{
	return (const uint8_t *)mapping->page + mapping->page->data_offset;
}

/* The aligned word at a position that counts on through the ring's turns. */
static inline uint64_t perf_word(const struct perf_mapping *mapping, uint64_t position)
{
	return *(const uint64_t *)(perf_ring(mapping) + (position & (mapping->ring_size - 1)));
}
