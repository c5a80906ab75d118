#include "capture/modules/mappings.h"

#include <fcntl.h>
#include <limits.h>

#include "base/sys.h"
#include "base/text.h"

static uint64_t field(const char **text, unsigned base)
{
	uint64_t value = text_number(text, base);
	*text += **text != 0;
	return value;
}

/* "start-end r-xp offset major:minor inode path" */
static bool parse(const char *line, bool only_code, struct mapping *mapping)
{
	mapping->start = field(&line, 16);
	mapping->end = field(&line, 16);
	if (!line[0] || !line[1] || !line[2] || (only_code && line[2] != 'x') || !line[3] ||
	    line[4] != ' ')
		return false;
	line += 5;
	mapping->file_offset = field(&line, 16);
	field(&line, 16);
	field(&line, 16);
	mapping->inode = field(&line, 10);
	while (*line == ' ')
		line++;
	mapping->path = line;
	return true;
}

static long visit_lines(const char *proc, bool only_code, mapping_visitor *visit, void *context)
{
	char chunk[SMALL_PAGE], line[PATH_MAX + 128];
	struct mapping mapping;
	size_t length = 0;
	FORMAT(line, "%s/maps", proc);
	long fd = sys(SYS_openat, AT_FDCWD, line, O_RDONLY | O_CLOEXEC), size;
	if (fd < 0)
		return fd;
	while ((size = sys(SYS_read, fd, chunk, sizeof chunk)) > 0) {
		for (long i = 0; i < size; i++) {
			if (chunk[i] == '\n') {
				line[length] = 0;
				if (parse(line, only_code, &mapping))
					visit(context, &mapping);
				length = 0;
			} else if (length < sizeof line - 1) {
				line[length++] = chunk[i];
			}
		}
	}
	sys(SYS_close, fd);
	return size;
}

long mappings_visit(const char *proc, mapping_visitor *visit, void *context)
{
	return visit_lines(proc, true, visit, context);
}

long mappings_visit_all(const char *proc, mapping_visitor *visit, void *context)
{
	return visit_lines(proc, false, visit, context);
}
