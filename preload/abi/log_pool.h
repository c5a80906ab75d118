/*
 * A pool holds the logs of processes that were forked where they cannot make files, as in a chroot.
 * An ancestor made it beforehand, and they inherit its mapping.
 *
 *   struct log_pool | slot | slot | ...
 *
 * A slot holds one log. A log that outgrows its slot is copied to a larger one.
 */
#pragma once
#include "abi/log_format.h"

enum { POOL_PAGE = 4096, POOL_SLOTS = 8063 };

/* In pages from the start of the file. Empty when zeroed, and always changed by one store. */
struct pool_slot {
	_Alignas(8) uint32_t start;
	uint32_t size;
};

struct log_pool {
	/*
	 * The file is itself a log without records. It has LOG_FLAG_POOL and pid 0, and adds up the
	 * CPU time and the lost samples of the processes that found no room.
	 */
	struct log_header header;
	uint8_t empty_segment[512];

	uint32_t slot_count; /* may run past POOL_SLOTS */
	uint32_t used_pages; /* this struct's too */
	struct pool_slot slots[POOL_SLOTS];
};

_Static_assert(sizeof(struct log_pool) == 16 * POOL_PAGE, "the pool is part of the format");
