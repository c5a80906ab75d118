#include "capture/writer/label.h"

#include <string.h>

void label_set(struct label *label, const char *text)
{
	unsigned changes = label->changes + 1;
	char *next = label->texts[changes % 2];
	size_t length = 0;
	atomic_thread_fence(memory_order_release);
	for (; text[length] && length < LABEL_BYTES - 1; length++)
		next[length] = text[length];
	for (int i = 0; i < 3 && length && (text[length] & 0xc0) == 0x80; i++)
		length--;
	next[length] = 0;
	atomic_store_explicit(&label->changes, changes, memory_order_release);
}

bool label_copy(const struct label *label, char copy[LABEL_BYTES])
{
	enum { TRIES = 1000 };
	char text[LABEL_BYTES];
	unsigned changes, tries = 0;
	do {
		changes = label->changes;
		memcpy(text, label->texts[changes % 2], sizeof text);
		atomic_thread_fence(memory_order_acquire);
	} while (changes != label->changes && ++tries < TRIES);
	text[tries < TRIES ? LABEL_BYTES - 1 : 0] = 0;
	if (!strcmp(text, copy))
		return false;
	memcpy(copy, text, sizeof text);
	return true;
}
