/*
 * System calls without libc: they leave errno alone, are no cancellation points, cannot be
 * interposed, and are not made at all if a seccomp filter would object.
 */
#pragma once
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/util.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define NS_PER_S 1000000000ull
#define NS_PER_MS 1000000ull

/* sys(SYS_name, arguments...) returns -errno on failure. */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                  \
	sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long sys_call(long number, long a, long b, long c, long d, long e, long f);

static inline bool sys_failed(long result)
{
	return (unsigned long)result > -4096ul;
}

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline struct timespec ns_timespec(uint64_t ns)
{
	return (struct timespec){ns / NS_PER_S, ns % NS_PER_S};
}

/* Once set, it reads the monotonic clocks, unless there is a sandbox: it may make a system call. */
extern int (*_Atomic vdso_clock_gettime)(clockid_t clock, struct timespec *now);

/* What our time namespace adds to the machine's monotonic clocks. clock_ns takes it off. */
extern int64_t monotonic_offset_ns;

/* 0 if the clock cannot be read. */
uint64_t clock_ns(clockid_t clock);

void sleep_ns(uint64_t ns);

/* The host has called mlockall with MCL_FUTURE, which must not apply to our mappings. */
extern _Atomic bool future_memory_is_locked;

/* Zeroed private memory, or NULL. */
void *map_memory(size_t size);

/* Grows such memory, which may move. NULL leaves it as it was. */
void *remap_memory(void *start, size_t old_size, size_t size);

/* Does nothing for NULL. */
void unmap_memory(const void *start, size_t size);

bool page_is_readable(uint64_t address);

/* Whether a store there would succeed. In a mapped file it also makes the disk reserve the page. */
bool page_is_writable(void *address);

bool range_is_readable(const void *start, size_t size);

/* The size past which growing a file raises SIGXFSZ. */
uint64_t file_size_limit(void);

static inline long stat_at(int folder, const char *path, struct stat *status, int flags)
{
	return sys(SYS_newfstatat, folder, path, status, flags);
}

static inline bool read_exactly(int fd, void *buffer, size_t size, uint64_t offset)
{
	return sys(SYS_pread64, fd, buffer, size, offset) == (long)size;
}

/* Opens a regular file for reading, and cannot block on a FIFO. Gives -errno on failure. */
int open_regular(const char *path, struct stat *status);

/* Copies between files. The caller has checked file_size_limit. */
bool copy_range(int to, uint64_t to_offset, int from, uint64_t from_offset, uint64_t size);
