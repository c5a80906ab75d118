#include "engine/alloc/resident.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/sys.h"
#include "base/text.h"
#include "self/private_fds.h"
#include "self/process.h"
#include "self/record.h"

enum { POLL_NS = 10 * NS_PER_MS };

bool python_uses_malloc;

static uint64_t start_bytes;
static _Atomic uint64_t known_peak, next_poll_ns;

static uint64_t peak_bytes(void)
{
	struct rusage usage = {0};
	sys(SYS_getrusage, RUSAGE_SELF, &usage);
	return (uint64_t)usage.ru_maxrss << 10;
}

static long read_resident_pages(void *unused)
{
	(void)unused;
	char text[48] = {0};
	long fd = sys(SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fd;
	sys(SYS_pread64, fd, text, sizeof text - 1, 0);
	sys(SYS_close, fd);
	const char *at = text;
	text_number(&at, 10);
	at += *at == ' ';
	return text_number(&at, 10);
}

/* The kernel's peak lasts through exec, so only one above its first reading is this image's. */
void resident_start(bool is_fork)
{
	long pages = is_fork ? 0 : with_private_fds(read_resident_pages, NULL);
	known_peak = peak_bytes();
	start_bytes = pages > 0 ? pages * process.page_size : known_peak;
}

void resident_update(void)
{
	uint64_t peak = peak_bytes();
	if (peak <= known_peak || !log_is_open())
		return;
	known_peak = peak;
	writer_numbers(&own_log, LOG_RESIDENT, (uint64_t[]){start_bytes, peak, python_uses_malloc},
		       3);
}

void resident_poll(uint64_t now_ns)
{
	if (now_ns < next_poll_ns)
		return;
	next_poll_ns = now_ns + POLL_NS;
	resident_update();
}
