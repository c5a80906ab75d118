/* Turns addresses into names. The only part of the project that uses libelf and libdw. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/log_format.h"
#include "abi/saved_names.h"
#include "base/error.h"

/* A file as the recorder saw it. */
struct module_identity {
	const char *path;
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t file_size; /* 0 if unknown */
	uint64_t mtime_ns;
	uint64_t content_hash; /* 0 if unknown, or if it has a build-id */
	uint64_t recorded_ns;  /* the real time at which its recording began; 0 if unknown */
	bool is_vdso;
};

struct module_key {
	char text[SAVED_KEY_SIZE];
};

/* Equal for two modules exactly if they are the same file. */
static inline struct module_key module_key(const struct module_identity *module)
{
	struct module_key key;
	saved_key(key.text, module->build_id, module->build_id_size, module->path,
		  module->file_size, module->mtime_ns, module->content_hash);
	return key;
}

/* The name of __syscall_cancel and its two callees in a stripped glibc, or their like in musl. */
#define CANCELLATION_HELPER "[syscall_cancel]"

/* Ends the name of code that identical functions share: any of them may have been called. */
#define FOLDED_MARK " [linker-folded]"

struct pack;

/* total is 0 if unknown. */
typedef void progress_function(const char *stage, uint64_t done, uint64_t total);

/* Where to look. Each list ends in NULL, and may itself be NULL. */
struct symbol_search {
	const char *const *symfs;      /* --symfs */
	const char *const *debug_dirs; /* --debug-dir */
	const char *const *saved_dirs; /* the symbols/ folder of each recording */
	struct pack *const *packs;     /* opened with pack.h; they must outlive the symbolizer */
	bool names_only;	       /* skip DWARF: no lines and no inlined frames */
	/* Else a function that is inlined into itself has one name: read, not __GI___libc_read. */
	bool keeps_dwarf_names;
	progress_function *progress; /* of downloads; optional. Called by one thread at a time. */
};

struct source_frame {
	const char *function; /* demangled, never NULL: "libz.so.1+0x4970" in stripped code */
	const char *mangled;  /* NULL if the same or unknown */
	const char *file;     /* NULL if unknown */
	uint32_t line;	      /* 0 if unknown; in outer frames, the line of the inlined call */
	enum log_language language; /* as far as a label of generated code shows it */
	uint32_t column;	    /* likewise */
};

struct resolved_address {
	const struct source_frame *frames; /* innermost first; the last one is not inlined */
	uint32_t frame_count;		   /* 0 if nothing is known to cover the address */
	bool named;			   /* false if the name is only module+offset */
	uint64_t function_start;	   /* elf_addr range of the outermost frame's code */
	uint64_t function_size;
};

/* What became of one module. Strings live as long as the symbolizer. */
struct module_status {
	const char *code_path; /* a verified file with the module's instructions, or NULL */
	bool has_names;
	bool has_lines;
	const char *problem; /* NULL, or such as "/bin/app was rebuilt after it was recorded" */
	const char *remedy;
};

/* Owns all frames and strings that it returns. */
struct symbolizer;

struct symbolizer *symbolizer_new(const struct symbol_search *search);
void symbolizer_free(struct symbolizer *symbolizer);

/* Whether the file is readable, and has no call frame information for that address. */
bool lacks_unwind_tables(const char *path, uint64_t elf_addr);

/* Makes elf_addrs distinct and ascending, and returns how many are left. */
size_t sort_addresses(uint64_t *elf_addrs, size_t count);

/* The index of elf_addr among such addresses; count if it is not there. */
size_t find_address(const uint64_t *elf_addrs, size_t count, uint64_t elf_addr);

/* Fills out[i] for each of the distinct, ascending elf_addrs. Call it once per file. */
void symbolizer_resolve(struct symbolizer *symbolizer, const struct module_identity *module,
			const uint64_t *elf_addrs, size_t count, struct resolved_address *out,
			struct module_status *status);

/* The arguments and results of one symbolizer_resolve. */
struct module_request {
	const struct module_identity *module;
	const uint64_t *elf_addrs;
	size_t count;
	struct resolved_address *out;
	struct module_status *status;
};

/* As symbolizer_resolve for each request, on several threads. */
void symbolizer_resolve_all(struct symbolizer *symbolizer, const struct module_request *requests,
			    size_t count);

/* Describes the ELF file that is at path now. The symbolizer owns what *module points to. */
struct error *symbolizer_identify(struct symbolizer *symbolizer, const char *path,
				  struct module_identity *module);

/* The generated code of one process. */
struct jit_names;

/*
 * Finds the maps saved for the log called log_name (without folder and suffix). Returns NULL if
 * there are none. The symbolizer owns the result.
 */
struct jit_names *symbolizer_jit_names(struct symbolizer *symbolizer, const char *log_name);

/*
 * For a LOG_FLAG_FORKED child, whose map lacks the code generated before the fork. Either may be
 * NULL.
 */
void jit_names_inherit(struct jit_names *child, struct jit_names *parent);

/* Once, for a process in a time namespace: its jitdump's times are that far ahead of its log's. */
void jit_names_shift_dump(struct jit_names *names, int64_t offset_ms);

/* Whether answers depend on time_ns. If not, one look-up per address is enough. */
bool jit_names_are_timed(const struct jit_names *names);

/* The same for one address, which few are even then: whether it was given to new code. */
bool jit_names_vary_at(struct jit_names *names, uint64_t runtime_addr);

/*
 * What ran at runtime_addr at time_ns (CLOCK_MONOTONIC); NULL if nothing, or if the map cannot
 * tell. The same code gives the same pointer.
 */
const struct source_frame *jit_names_find(struct jit_names *names, uint64_t runtime_addr,
					  uint64_t time_ns);

/* The line in that function's file at which it was; 0 unless a jitdump of V8's tells. */
uint32_t jit_names_line(struct jit_names *names, uint64_t runtime_addr, uint64_t time_ns);
