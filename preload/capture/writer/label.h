/* A thread's label: set by that thread without a lock, and read by its handler or by others. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

enum { LABEL_BYTES = 64 };

/* Empty when zeroed. A change is written to the text that is not in use. */
struct label {
	atomic_uint changes;
	char texts[2][LABEL_BYTES];
};

/* Only for the label's own thread, as is label_set. */
static inline const char *label_text(const struct label *label)
{
	return label->texts[label->changes % 2];
}

/* Cuts a long text at the start of a UTF-8 character. */
void label_set(struct label *label, const char *text);

/* Brings copy up to date. Returns whether that changed it. */
bool label_copy(const struct label *label, char copy[LABEL_BYTES]);
