/*
 * The functions that frames name by id: a runtime's, or the kernel's. Their names are kept because
 * each segment of the log, and a forked child's log, must define them again. Any thread may use the
 * table at any time: it has no lock. It is a ring, so a function that goes unused is forgotten.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "abi/log_format.h"

enum {
	FUNCTION_MAX_TEXT = 1000, /* bytes in a name, and in a file */
	FUNCTION_LINE_BITS = 30,
	FUNCTION_RING_WORDS = 1 << 21,
	FUNCTION_BUCKETS = 1 << 14,
	FUNCTION_WAYS = 4,
};

struct function_name {
	enum log_language language;
	uint32_t first_line; /* 0 if unknown */
	const char *name;    /* as it is shown; cut at its end if too long */
	const char *file;    /* cut at its start */
	size_t name_size, file_size;
};

/* Empty when zeroed. It is large, and is touched only as far as it is used. */
struct function_table {
	_Atomic uint64_t words_used;
	_Atomic uint32_t ids[FUNCTION_BUCKETS][FUNCTION_WAYS];
	uint64_t ring[FUNCTION_RING_WORDS];
};

/*
 * key is a hash of whatever settles the name, and must not be an address alone: addresses are
 * reused. Returns 0 if the function has to be added.
 */
uint32_t functions_find(struct function_table *table, uint64_t key);

/* Whether an id that was kept elsewhere is one that functions_find might still give. */
bool functions_is_fresh(struct function_table *table, uint32_t id);

/* Copies the strings. Never returns 0. */
uint32_t functions_add(struct function_table *table, uint64_t key,
		       const struct function_name *name);

/* Fails if it has been forgotten. The strings point into the table. */
bool functions_get(struct function_table *table, uint32_t id, struct function_name *name);

/* A number for the log's writer to keep with a function that functions_get has found; at first 0.
 */
uint32_t *functions_epoch(struct function_table *table, uint32_t id);

/* What frame_interpreted takes. Function 0 is a mark, with an enum log_mark for its line. */
static inline uint64_t function_payload(uint32_t id, uint32_t line)
{
	return (uint64_t)id << FUNCTION_LINE_BITS | (line >> FUNCTION_LINE_BITS ? 0 : line);
}

static inline uint32_t payload_function(uint64_t payload)
{
	return payload >> FUNCTION_LINE_BITS;
}

static inline uint32_t payload_line(uint64_t payload)
{
	return payload & ((1u << FUNCTION_LINE_BITS) - 1);
}
