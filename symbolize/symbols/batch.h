/*
 * The addresses of one module while they are being named. Every source of names is read once, from
 * start to end, and looks its ranges up among the addresses: there are far fewer of those.
 */
#pragma once
#include "base/memory.h"
#include "symbols/locate/module_files.h"
#include "symbols/pool.h"

enum code_kind {
	CODE_UNKNOWN,
	CODE_UNNAMED, /* only its range is known */
	CODE_SYMBOL,
	CODE_IFUNC_RESOLVER,
	CODE_PLT_STUB,
};

/* The machine function around an address. */
struct code_range {
	enum code_kind kind;
	const char *symbol; /* as it stands in the file */
	uint64_t start, size;
	const char *source; /* of a local symbol: the file that the table names, or NULL */
	bool is_local;
	bool is_weak;
	bool is_folded; /* identical functions share this code */
	bool is_old_version;
	bool is_signal_return;
};

/* A function, or an inlined call, that contains an address. */
struct scope {
	const struct scope *outer;
	const char *symbol; /* the linkage name, else the plain name, else NULL */
	const char *call_file;
	uint32_t call_line;
	uint32_t depth; /* 1 for the function */
};

struct address_info {
	struct code_range code;
	const struct scope *scope; /* the innermost */
	const char *file;
	uint32_t line;
	uint32_t unit; /* the DWARF unit that covers it, from 1 */
};

struct batch {
	const uint64_t *elf_addrs; /* distinct and ascending */
	struct address_info *infos;
	size_t count;
	struct pool *results; /* for file names, which outlive the batch */
	struct pool scratch;
	uint64_t steps_left;
	bool has_bad_dwarf;
	const char *missing_dwarf; /* a .dwo or dwz file that was needed and not found */
};

/* Indexes into a batch. */
struct slice {
	size_t first, end;
};

static inline void slice_include(struct slice *slice, size_t index)
{
	if (!slice->end || index < slice->first)
		slice->first = index;
	if (index >= slice->end)
		slice->end = index + 1;
}

static inline struct slice batch_whole(const struct batch *batch)
{
	return (struct slice){0, batch->count};
}

static inline size_t batch_lower_bound(const struct batch *batch, struct slice within,
				       uint64_t elf_addr)
{
	while (within.first < within.end) {
		size_t middle = within.first + (within.end - within.first) / 2;
		if (batch->elf_addrs[middle] < elf_addr)
			within.first = middle + 1;
		else
			within.end = middle;
	}
	return within.first;
}

/* Counts work against a budget that only a file of endlessly overlapping ranges exhausts. */
static inline bool batch_count_steps(struct batch *batch, uint64_t steps)
{
	batch->steps_left -= steps < batch->steps_left ? steps : batch->steps_left;
	return batch->steps_left > 0;
}

/* The addresses in [start, end). */
static inline struct slice batch_slice(struct batch *batch, struct slice within, uint64_t start,
				       uint64_t end)
{
	within.first = batch_lower_bound(batch, within, start);
	if (within.first == within.end || batch->elf_addrs[within.first] >= end)
		return (struct slice){0};
	within.end = batch_lower_bound(batch, within, end);
	return batch_count_steps(batch, within.end - within.first) ? within : (struct slice){0};
}
