/* A process's executable mappings, as /proc/PID/maps and the kernel's MMAP2 records give them. */
#pragma once
#include <stdint.h>

struct mapping {
	uint64_t start, end, file_offset;
	uint64_t inode;	  /* 0 if it is no file's */
	const char *path; /* as the process sees it; may end in " (deleted)" */
};

typedef void mapping_visitor(void *context, const struct mapping *mapping);

/* proc is "/proc/PID". Opens a file, and takes 9 KB of stack. Returns 0 or -errno. */
long mappings_visit(const char *proc, mapping_visitor *visit, void *context);

/* Also those that hold no code. */
long mappings_visit_all(const char *proc, mapping_visitor *visit, void *context);
