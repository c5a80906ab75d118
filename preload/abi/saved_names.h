/*
 * What the recorder saves below DIR/symbols/, so that a recording outlives the files it names.
 * Readers look in that folder and in its subfolders (uid-N, for processes that changed user).
 *
 *   KEY.elf         the module's file, cut down to what names functions
 *   KEY.debug.elf   the same for its file in /usr/lib/debug/.build-id, if it has no .symtab itself
 *   LOG.map         a copy of /tmp/perf-PID.map, where LOG is the log's name without ".psamp"
 *   LOG.jitdump     a copy of jit-PID.dump
 *
 * A cut-down file keeps the ELF header, the program headers (whose offsets are no longer valid)
 * and all section headers. Sections other than notes, symbol tables and their strings, versions,
 * .eh_frame(_hdr), .dynamic, .rela.plt, .rela.dyn's GLOB_DAT entries, .plt*, .gnu_debuglink,
 * .gnu_debugdata and .gopclntab become SHT_NOBITS. The vDSO is saved whole. Files ending in ".tmp"
 * are unfinished. The copies of JIT maps grow while the process runs and may end in mid-line.
 *
 * In the copy of a file without .symtab, any number of struct saved_ifunc follow the section
 * headers.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "abi/log_format.h"

#define SAVED_FOLDER "symbols"
#define SAVED_ELF_SUFFIX ".elf"
#define SAVED_DEBUG_SUFFIX ".debug.elf"
#define SAVED_MAP_SUFFIX ".map"
#define SAVED_JITDUMP_SUFFIX ".jitdump"

/* What an IFUNC's resolver chose in the process that saved the file. Both are elf_addr. */
struct saved_ifunc {
	uint64_t resolver, target;
};

enum { SAVED_MOST_IFUNCS = 256 };

enum { SAVED_KEY_SIZE = 2 * LOG_MAX_BUILD_ID + 1 + 16 + 1 };

static inline char *saved_put_hex(char *out, uint64_t value, int digits)
{
	while (digits--)
		*out++ = "0123456789abcdef"[value >> 4 * digits & 15];
	return out;
}

/*
 * KEY is the build-id, or else a hash of path, mtime and content, and then the file's size: a
 * stripped file and its unstripped twin share a build-id. All arguments are those of the LOG_MODULE
 * record.
 */
static inline void saved_key(char key[SAVED_KEY_SIZE], const uint8_t *build_id,
			     size_t build_id_size, const char *path, uint64_t file_size,
			     uint64_t mtime_ns, uint64_t content_hash)
{
	for (size_t i = 0; i < build_id_size && i < LOG_MAX_BUILD_ID; i++)
		key = saved_put_hex(key, build_id[i], 2);
	if (!build_id_size) {
		uint64_t hash = 0xcbf29ce484222325 ^ mtime_ns ^ content_hash;
		for (; *path; path++)
			hash = (hash ^ (uint8_t)*path) * 0x100000001b3;
		key = saved_put_hex(key, hash, 16);
	}
	*key++ = '-';
	*saved_put_hex(key, file_size, 10) = 0;
}

enum { SAVED_NAMES_BITS = 8 * sizeof(struct log_header){0}.saved_names };

/* The bits of log_header.saved_names that a log sets if it needs the files of KEY. */
struct saved_bits {
	uint32_t first, second;
};

static inline struct saved_bits saved_bits(const char *key, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325;
	while (length--)
		hash = (hash ^ (uint8_t)*key++) * 0x100000001b3;
	return (struct saved_bits){(uint32_t)hash % SAVED_NAMES_BITS,
				   (uint32_t)(hash >> 32) % SAVED_NAMES_BITS};
}
