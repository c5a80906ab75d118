/* One load of one ELF file into a process. */
#pragma once
#include <elf.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "capture/frame.h"

enum { MAX_LOADS = 12, MAX_MODULE_PATH = 1024 };

struct module_load {
	uint64_t elf_addr, size, file_offset;
	uint32_t flags;
	/* Where we can read it: in place in our own process, else in a mapping of the file. */
	const uint8_t *bytes;
	uint64_t byte_count;
};

/* One mapping, made by unwind/fde_index.c. It goes when the module is unloaded. */
struct fde_index {
	size_t mapped_bytes, count;
	const uint8_t *eh_frame, *debug_frame;
	uint64_t eh_frame_addr, eh_frame_size, debug_frame_size;
	struct fde_row {
		uint64_t start; /* runtime_addr of its function, in rising order */
		uint32_t offset;
		bool is_debug; /* it lies in .debug_frame */
	} rows[];
};

struct module {
	uint64_t start, size; /* as runtime_addr, from the first PT_LOAD to a gap after the code */
	uint64_t bias;
	uint32_t id;	/* as in the log */
	bool permanent; /* it can never be unloaded */
	bool is_ours;
	bool is_go;
	bool starts_threads; /* libc or the loader */
	atomic_bool is_met;  /* by capture/runtimes */
	atomic_bool wants_names, has_saved_names;
	uint32_t log_epoch;   /* of its latest LOG_MODULE record */
	const void *handle;   /* for the target: the loader's entry, or our mapping of the file */
	uint64_t fingerprint; /* likewise */
	uint64_t dynamic;     /* runtime_addr of its dynamic section; 0 if none */
	uint64_t frame_table; /* runtime_addr of .eh_frame_hdr; 0 if none */
	struct fde_index *_Atomic fde_index;
	atomic_bool is_indexed; /* or has nothing to index */

	uint32_t flags; /* enum log_module_flags */
	uint64_t seen_ns, file_size, mtime_ns;
	uint64_t content_hash; /* only without a build-id */
	uint64_t device, inode;
	uint64_t build_id_addr; /* runtime_addr */
	uint8_t build_id_size, load_count;
	uint8_t build_id[LOG_MAX_BUILD_ID];
	struct module_load loads[MAX_LOADS];
	char path[MAX_MODULE_PATH + 1];
};

static inline uint64_t frame_in(const struct module *module, uint64_t runtime_addr)
{
	return frame_native(module->id, runtime_addr - module->start);
}

/* The segment that holds the address, or NULL. */
const struct module_load *module_load_at(const struct module *module, uint64_t runtime_addr);

/* Whether a segment with all of these PF_* flags holds the address. */
bool module_covers(const struct module *module, uint64_t runtime_addr, uint32_t flags);

/* NULL unless one readable segment holds all of these bytes. */
const uint8_t *module_bytes(const struct module *module, uint64_t runtime_addr, uint64_t size);

/*
 * Fills in the layout, the build-id and is_go from the program headers. file is a mapping of the
 * whole file, or NULL for a module of our own process.
 */
void module_describe(struct module *module, const Elf64_Phdr *headers, size_t header_count,
		     uint64_t bias, uint64_t page_size, const uint8_t *file, uint64_t file_size);

/* Keeps the end of a path that is too long. */
void module_set_path(struct module *module, const char *path);

/* Notes which file the module came from. */
void module_set_file(struct module *module, int fd, const struct stat *status);

/* Opens path if that is still the file that module_set_file noted. Else gives -errno. */
int module_reopen(const struct module *module, const char *path);
