/* Another process, as a target for the unwinder and the log's writer. */
#pragma once
#include "psym/attach/target/mapped_files.h"
#include "psym/attach/target/memory_cache.h"

/* An executable mapping. */
struct code_range {
	uint64_t start, end, file_offset;
	uint64_t inode;		  /* 0 for generated code */
	char *path;		  /* NULL likewise */
	struct mapped_file *file; /* NULL if it cannot be read */
	uint32_t flags;		  /* enum log_module_flags */
	struct module *module;	  /* NULL until a stack leads there */
};

struct remote {
	struct target target; /* first, for the target's operations */
	mapped_files *files;
	struct memory_cache *memory;
	uint16_t log_flags;		  /* what its walks have met that the log should tell */
	VECTOR(struct code_range) ranges; /* in order, and without overlaps */
	VECTOR(struct mapped_file *) used_files;
	uint64_t program_inode; /* 0 until it is known */
	uint64_t loader_entry;	/* as runtime_addr; likewise */
	bool has_go;
	bool has_recorder; /* it has loaded libpsamp.so */
	bool names_loader; /* its program does */
	int root_fd;
	char root[32];
};

/* Starts a zeroed one. root_fd is the process's root folder; it is duplicated. */
void remote_open(struct remote *remote, mapped_files *files, struct memory_cache *memory, pid_t pid,
		 int root_fd);

/* It replaces what it overlaps. The first file to be added to a new process is its program. */
void remote_add_mapping(struct remote *remote, const struct mapping *mapping, uint64_t realtime_ns);

/* Adds what /proc lists now. */
void remote_load_mappings(struct remote *remote);

void remote_inherit(struct remote *remote, const struct remote *parent);

void remote_close(struct remote *remote);

/* NULL if no code is there. */
struct code_range *remote_range_at(const struct remote *remote, uint64_t runtime_addr);

/* In remote_modules.c */
extern const struct target_ops remote_ops;

/* Likewise: learns from a new range where stacks start, and what it is. */
void remote_note_roots(struct remote *remote, const struct code_range *range);
