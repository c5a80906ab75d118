#include "psym/attach/target/memory_cache.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "base/intmap.h"
#include "psym/attach/rings.h"

int read_process_memory(pid_t pid, uint64_t runtime_addr, void *buffer, size_t size)
{
	struct iovec here = {buffer, size}, there = {(void *)runtime_addr, size};
	ssize_t count = process_vm_readv(pid, &here, 1, &there, 1, 0);
	return count == (ssize_t)size ? 0 : count < 0 ? errno : EFAULT;
}

static int read_within_line(struct memory_cache *cache, pid_t pid, uint64_t runtime_addr,
			    void *buffer, size_t size)
{
	uint64_t start = runtime_addr - runtime_addr % CACHED_LINE_BYTES;
	size_t index = hash_mix((uint64_t)pid, start) % CACHED_LINES;
	struct cached_line *line = &cache->lines[index];
	if (line->pid != pid || line->runtime_addr != start || line->read_ns < cache->oldest_ns) {
		*line = (struct cached_line){0, start, perf_clock_ns()};
		int error = read_process_memory(pid, start, cache->bytes[index], CACHED_LINE_BYTES);
		if (error)
			return error;
		line->pid = pid;
	}
	memcpy(buffer, cache->bytes[index] + (runtime_addr - start), size);
	return 0;
}

int memory_cache_read(struct memory_cache *cache, pid_t pid, uint64_t runtime_addr, void *buffer,
		      size_t size)
{
	if (size > CACHED_LINE_BYTES || !cache->oldest_ns)
		return read_process_memory(pid, runtime_addr, buffer, size);
	size_t first = MIN(size, CACHED_LINE_BYTES - runtime_addr % CACHED_LINE_BYTES);
	int error = read_within_line(cache, pid, runtime_addr, buffer, first);
	if (error || first == size)
		return error;
	return read_within_line(cache, pid, runtime_addr + first, (char *)buffer + first,
				size - first);
}
