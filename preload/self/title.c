#include "self/title.h"

#include <string.h>

#include "base/sys.h"
#include "self/process.h"

enum { SHORTEST_GAP_NS = 10 * NS_PER_MS, LONGEST_GAP_MS = 5000, AGE_PER_GAP = 4 };

static _Atomic uint64_t next_ns;

void title_start(void)
{
	next_ns = 0;
}

/* The host may be changing it just now. */
static bool copy_title(char title[MAX_TITLE])
{
	const volatile char *text = process.first_argument;
	size_t length = 0;
	for (; length < MAX_TITLE - 1; length++) {
		uint64_t address = (uint64_t)text + length;
		if ((!length || !(address % SMALL_PAGE)) && !page_is_readable(address))
			return false;
		if (!(title[length] = text[length]))
			break;
	}
	while (length && title[length - 1] == ' ')
		length--;
	title[length] = 0;
	return length;
}

void title_poll(struct log_writer *writer, uint64_t now_ns)
{
	char title[MAX_TITLE];
	if (now_ns < next_ns)
		return;
	uint64_t gap_ns = (now_ns - MIN(process.start_ns, now_ns)) / AGE_PER_GAP;
	next_ns = now_ns + MIN(MAX(gap_ns, SHORTEST_GAP_NS), (uint64_t)LONGEST_GAP_MS * NS_PER_MS);
	if (copy_title(title) &&
	    memcmp(title, process.command, MIN(strlen(title) + 1, MAX_TITLE - 1)))
		writer_title(writer, title);
}
