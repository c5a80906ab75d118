#include "capture/modules/remapped_code.h"

#include <elf.h>
#include <fcntl.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/modules.h"
#include "self/private_fds.h"

/* There is one for each V8 isolate, and a new isolate takes the place of one that has ended. */
enum { MOST_COPIES = 64 };

#define FIRST_PAUSE_NS (100 * NS_PER_MS)
#define LONGEST_PAUSE_NS (10 * NS_PER_S)

/* Only ever appended to, so that it is read without a lock. */
LARGE static struct copy {
	uint64_t start, size, origin;
	atomic_bool is_gone;
	bool was_seen;
} copies[MOST_COPIES];
static atomic_size_t copy_count;
static uint64_t next_poll_ns, pause_ns;

uint64_t remapped_code_origin(uint64_t runtime_addr)
{
	for (size_t i = 0, count = copy_count; i < count; i++)
		if (runtime_addr - copies[i].start < copies[i].size && !copies[i].is_gone)
			return runtime_addr - copies[i].start + copies[i].origin;
	return runtime_addr;
}

/* By inode alone: overlayfs gives stat and the list of mappings different devices. */
static uint64_t origin_of(uint64_t inode, uint64_t file_offset, uint64_t start)
{
	const struct module *module;
	for (size_t i = 0; (module = modules_at(i)); i++) {
		if (!module->permanent || module->inode != inode ||
		    start - module->start < module->size)
			continue;
		for (const struct module_load *load = module->loads;
		     load < module->loads + module->load_count; load++)
			if (load->flags & PF_X && file_offset - load->file_offset < load->size)
				return module->bias + load->elf_addr + file_offset -
				       load->file_offset;
	}
	return 0;
}

static void note_copy(uint64_t start, uint64_t size, uint64_t origin)
{
	struct copy *copy = copies;
	while (copy < copies + copy_count &&
	       (copy->start != start || copy->size != size || copy->origin != origin))
		copy++;
	if (copy == copies + MOST_COPIES)
		return;
	if (copy == copies + copy_count) {
		*copy = (struct copy){.start = start, .size = size, .origin = origin};
		copy_count++;
	}
	copy->was_seen = true;
}

static uint64_t field(const char **text, unsigned base)
{
	uint64_t value = text_number(text, base);
	*text += **text != 0;
	return value;
}

/* "start-end r-xp offset major:minor inode path" */
static void read_line(const char *line)
{
	uint64_t start = field(&line, 16), end = field(&line, 16);
	if (!(line = text_after(line, "r-xp ")))
		return;
	uint64_t file_offset = field(&line, 16);
	field(&line, 16);
	field(&line, 16);
	uint64_t inode = field(&line, 10);
	uint64_t origin = inode ? origin_of(inode, file_offset, start) : 0;
	if (origin)
		note_copy(start, end - start, origin);
}

static long read_mappings(void *unused)
{
	(void)unused;
	LARGE static char chunk[SMALL_PAGE];
	char line[96];
	size_t length = 0;
	int fd = sys(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fd;
	for (long size; (size = sys(SYS_read, fd, chunk, sizeof chunk)) > 0;) {
		for (long i = 0; i < size; i++) {
			if (chunk[i] == '\n') {
				line[length] = 0;
				read_line(line);
				length = 0;
			} else if (length < sizeof line - 1) {
				line[length++] = chunk[i];
			}
		}
	}
	return sys(SYS_close, fd);
}

bool remapped_code_poll(uint64_t now_ns)
{
	if (now_ns < next_poll_ns)
		return false;
	size_t known = copy_count;
	with_private_fds(read_mappings, NULL);
	for (struct copy *copy = copies; copy < copies + copy_count; copy++) {
		copy->is_gone = !copy->was_seen;
		copy->was_seen = false;
	}
	pause_ns = copy_count > known || !pause_ns ? FIRST_PAUSE_NS
						   : MIN(2 * pause_ns, LONGEST_PAUSE_NS);
	next_poll_ns = now_ns + pause_ns;
	return true;
}
