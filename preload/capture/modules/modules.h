/* The table of modules that samples have met, kept true through dlopen and dlclose. */
#pragma once
#include <stdatomic.h>

#include "abi/log_format.h"
#include "self/objects.h"

enum { MAX_LOADS = 12, MAX_MODULE_PATH = 1024 };

struct module {
	uint64_t start, size; /* as runtime_addr, from the first PT_LOAD to a gap after the code */
	uint64_t bias;
	uint32_t id; /* as in the log */
	bool permanent;
	bool is_ours;
	bool is_go;
	bool starts_threads; /* libc or the loader */
	bool names_requested;
	atomic_bool names_pending;
	uint32_t log_epoch; /* of its latest LOG_MODULE record */
	const struct link_map *map;
	uint64_t fingerprint;
	uint64_t frame_table; /* runtime_addr of .eh_frame_hdr; 0 if none */

	uint32_t flags; /* enum log_module_flags */
	uint64_t seen_ns, file_size, mtime_ns;
	uint64_t device, inode;
	uint64_t build_id_addr; /* runtime_addr */
	uint8_t build_id_size, load_count;
	uint8_t build_id[LOG_MAX_BUILD_ID];
	struct module_load {
		uint64_t elf_addr, size, file_offset;
		uint32_t flags;
	} loads[MAX_LOADS];
	char path[MAX_MODULE_PATH + 1];
};

/* The look-ups of one stack. Zero it, set time_ns, and end it with modules_close_view. */
struct module_view {
	uint64_t time_ns; /* when the stack was live; 0 if it is live now */
	struct module *recent[4];
	unsigned next_recent;
	bool refreshed;
	bool holds_off_unloads;
	bool unsure; /* the latest look-up could not tell */
};

/*
 * The module at an address, or NULL. is_live says that the thread is known to be executing there,
 * so that nobody can be unloading it.
 */
struct module *modules_find(struct module_view *view, uint64_t runtime_addr, bool is_live);

void modules_close_view(struct module_view *view);

/* NULL if its place in the table has been reused. */
struct module *modules_by_id(uint32_t id);

/* For walking the table: NULL past its end. */
struct module *modules_at(size_t index);

/* Whether a segment with all of these PF_* flags holds the address. */
bool module_covers(const struct module *module, uint64_t runtime_addr, uint32_t flags);

/* Whether one readable segment holds all of these bytes. */
bool module_holds(const struct module *module, const void *start, const void *end);

/* Enters every loaded object now, while its file can still be looked at. */
void modules_add_all(void);

/* Brackets dlclose. modules_sweep follows, and reports each module that has gone. */
void modules_begin_unload(void);
void modules_end_unload(void);
void modules_sweep(void (*gone)(const struct module *module));

void modules_after_fork(void);

/*
 * A frame packs a module's id and an offset from its start into one word, which stays right after
 * the module has gone. Outside any module it is the runtime_addr.
 */
enum { FRAME_OFFSET_BITS = 43 };
#define FRAME_IN_MODULE (1ull << 63)

static inline uint64_t frame_in(const struct module *module, uint64_t runtime_addr)
{
	return FRAME_IN_MODULE | (uint64_t)module->id << FRAME_OFFSET_BITS |
	       (runtime_addr - module->start);
}

static inline uint32_t frame_module_id(uint64_t frame)
{
	return frame & FRAME_IN_MODULE ? frame >> FRAME_OFFSET_BITS & (LOG_MAX_MODULES - 1) : 0;
}

static inline uint64_t frame_offset(uint64_t frame)
{
	return frame & ((1ull << FRAME_OFFSET_BITS) - 1);
}
