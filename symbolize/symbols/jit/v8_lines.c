#include "symbols/jit/v8_lines.h"

#include <string.h>

#include "base/memory.h"

/* V8 adds the size of the header that perf inject puts before the code. */
enum { ELF_HEADER_BYTES = 0x40, MOST_PADDING = 7 };

bool v8_label_has_lines(struct byte_span label)
{
	static const char *const starts[] = {"JS:*", "JS:+", "JS:o*", "JS:o+", "LazyCompile:*"};
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (label.size > strlen(starts[i]) &&
		    !memcmp(label.data, starts[i], strlen(starts[i])))
			return true;
	return false;
}

static bool names_file(const char *script, const char *file)
{
	size_t scheme = strlen("file://");
	return !strcmp(strncmp(script, "file://", scheme) ? script : script + scheme, file);
}

/*
 * Some versions write freed memory for a script's name, so the whole table must be well formed.
 * Others change the name one entry late, so an entry counts only if the next is in the file too.
 */
uint32_t v8_line_at(struct byte_span lines, uint64_t start, uint64_t size, const char *file,
		    uint64_t runtime_addr)
{
	struct scanner in = scanner_at(lines, 0);
	if (scan_fixed(&in, 8) != start)
		return 0;
	uint32_t found = 0, candidate = 0;
	bool is_in_file = false;
	for (uint64_t left = scan_fixed(&in, 8); left; left--) {
		uint64_t offset = scan_fixed(&in, 8) - ELF_HEADER_BYTES - start;
		uint32_t line = (uint32_t)scan_fixed(&in, 4);
		scan_fixed(&in, 4); /* the column */
		const char *script = scan_string(&in);
		if (!script || offset > size)
			return 0;
		if (strcmp(script, "\xff") != 0) /* the same as before */
			is_in_file = names_file(script, file);
		bool has_begun = offset <= runtime_addr - start;
		if (!has_begun && is_in_file && candidate)
			found = candidate;
		candidate = has_begun && is_in_file ? line : 0;
	}
	return scanner_left(&in) <= MOST_PADDING ? found : 0;
}
