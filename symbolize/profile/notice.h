/* What is worth saying about a recording that could be read all the same. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "base/memory.h"

struct notice {
	const char *code; /* for scripts, such as "damaged"; docs/commands.md lists them */
	bool is_warning;  /* else it only informs */
	struct error *text;
	size_t repeats; /* further notices of this code, after it, that were left out */
};

struct notices {
	struct notice *at;
	size_t count, capacity;
};

/* Both take over text. Only the first few of each code are kept. */
void notices_warn(struct notices *notices, const char *code, struct error *text);
void notices_inform(struct notices *notices, const char *code, struct error *text);

/* The message, with the number of repeats. To be freed. */
char *notice_message(const struct notice *notice);

void notices_free(struct notices *notices);
