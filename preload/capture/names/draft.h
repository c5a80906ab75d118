/* A file that appears under its name only when it is whole, and that a kill does not leave behind.
 */
#pragma once
#include <stdbool.h>

#include "abi/saved_names.h"

enum { DRAFT_NAME_SIZE = SAVED_KEY_SIZE + 40 };

struct draft {
	int folder, fd;
	const char *final_name;
	uint64_t random;
	char name[DRAFT_NAME_SIZE]; /* empty if it has none */
};

/* Opens draft->fd for writing. random tells it from the drafts of other processes. */
bool draft_start(struct draft *draft, int folder, const char *final_name, uint64_t random);

void draft_end(struct draft *draft, bool is_whole);
