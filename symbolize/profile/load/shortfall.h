/*
 * A sample of a process that is shorter than the period weighs more than the process used: it also
 * stands for others like it that got none. Their time must not be counted again as unattributed.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* How an image's records compare with its CPU clock. At most one of the two amounts is above 0. */
struct shortfall {
	uint64_t program; /* equal for images of one name */
	uint64_t missed_ns, surplus_ns;
};

/* Takes the surpluses off the missed times, in proportion: within each program, and then of all. */
void shortfalls_offset(struct shortfall *images, size_t count);
