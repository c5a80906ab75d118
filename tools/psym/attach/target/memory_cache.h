/* Reads other processes' memory. A walk through a runtime's frames asks for hundreds of fields. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { CACHED_LINE_BYTES = 512, CACHED_LINES = 2048 };

/* Empty when zeroed. */
struct memory_cache {
	/* The sample's time, while one is unwound: lines from before it are read again. Else 0. */
	uint64_t oldest_ns;
	struct cached_line {
		pid_t pid;
		uint64_t runtime_addr, read_ns;
	} lines[CACHED_LINES];
	uint8_t bytes[CACHED_LINES][CACHED_LINE_BYTES];
};

/* Both return 0 or an errno. */
int read_process_memory(pid_t pid, uint64_t runtime_addr, void *buffer, size_t size);
int memory_cache_read(struct memory_cache *cache, pid_t pid, uint64_t runtime_addr, void *buffer,
		      size_t size);
