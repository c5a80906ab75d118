#include "base/sys.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arch.h"
#include "base/own_memory.h"
#include "base/sandbox.h"

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
	if (sandbox_is_active) {
		int refusal = sandbox_refusal(number, (long[]){a, b, c, d, e, f});
		if (refusal)
			return refusal == SANDBOX_FATAL ? -EPERM : -refusal;
	}
	return arch_syscall(number, a, b, c, d, e, f);
}

int (*_Atomic vdso_clock_gettime)(clockid_t clock, struct timespec *now);

int64_t monotonic_offset_ns;

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = {0};
	bool is_monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE;
	if (is_monotonic && vdso_clock_gettime && !sandbox_is_active)
		vdso_clock_gettime(clock, &now);
	else
		sys(SYS_clock_gettime, clock, &now);
	uint64_t now_ns = timespec_ns(now);
	return is_monotonic && now_ns ? now_ns - monotonic_offset_ns : now_ns;
}

void sleep_ns(uint64_t ns)
{
	struct timespec time = ns_timespec(ns);
	sys(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time);
}

_Atomic bool future_memory_is_locked;

void *map_memory(size_t size)
{
	/* A mapping that grows keeps its flags, so only its first page is ever locked. */
	size_t first_size = future_memory_is_locked ? 1 : size;
	/* MAP_STACK keeps huge pages away: most of what we map is never touched. */
	long address = sys(SYS_mmap, 0, first_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
	if (sys_failed(address))
		return NULL;
	own_memory_add(address, first_size);
	if (first_size == size)
		return (void *)address;
	sys(SYS_munlock, address, first_size);
	void *grown = remap_memory((void *)address, first_size, size);
	if (!grown)
		unmap_memory((void *)address, first_size);
	return grown;
}

void *remap_memory(void *start, size_t old_size, size_t size)
{
	own_memory_remove((uint64_t)start);
	long address = sys(SYS_mremap, start, old_size, size, MREMAP_MAYMOVE);
	if (sys_failed(address)) {
		own_memory_add((uint64_t)start, old_size);
		return NULL;
	}
	own_memory_add(address, size);
	return (void *)address;
}

void unmap_memory(const void *start, size_t size)
{
	if (!start)
		return;
	own_memory_remove((uint64_t)start);
	sys(SYS_munmap, start, size);
}

/* The kernel copies the mask in before it rejects the operation. */
bool page_is_readable(uint64_t address)
{
	return address >= SMALL_PAGE && sys(SYS_rt_sigprocmask, -1, address & -8, 0, 8) == -EINVAL;
}

/* The kernel adds zero to the word, and answers EFAULT where a store would raise SIGBUS. */
bool page_is_writable(void *address)
{
	static int nobody_waits;
	long result = sys(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0,
			  (uintptr_t)address & -4, FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
	return result >= 0 || result == -EPERM || result == -ENOSYS;
}

bool range_is_readable(const void *start, size_t size)
{
	uint64_t at = (uint64_t)start, end = at + size;
	for (; at < end; at = (at | (SMALL_PAGE - 1)) + 1)
		if (!page_is_readable(at))
			return false;
	return end >= (uint64_t)start;
}

uint64_t file_size_limit(void)
{
	struct rlimit limit = {0};
	sys(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
	return limit.rlim_cur;
}

int open_regular(const char *path, struct stat *status)
{
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || (sys(SYS_fstat, fd, status) == 0 && S_ISREG(status->st_mode)))
		return fd;
	sys(SYS_close, fd);
	return -EINVAL;
}

bool copy_range(int to, uint64_t to_offset, int from, uint64_t from_offset, uint64_t size)
{
	if (sys(SYS_lseek, to, to_offset, SEEK_SET) < 0)
		return false;
	while (size) {
		long copied = sys(SYS_sendfile, to, from, &from_offset, size);
		if (copied <= 0)
			return false;
		size -= copied;
	}
	return true;
}
