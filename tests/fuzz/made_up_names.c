/* Stands in for the symbolizer, so that no path that the fuzzer invents is ever opened. */
#include "symbols/pack/pack.h"
#include "symbols/symbols.h"

static const struct source_frame frames[] = {
	{"f0", NULL, "a.c", 1},	   {"f1", NULL, "a.c", 2}, {"f1", NULL, "b.c", 3},
	{"f2", "_Z2f2v", NULL, 0}, {"", NULL, "/", 4},	   {"f;\n3", NULL, NULL, 5},
};

struct symbolizer *symbolizer_new(const struct symbol_search *search)
{
	return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
}

void symbolizer_resolve_all(struct symbolizer *symbolizer, const struct module_request *requests,
			    size_t count)
{
	for (; count--; requests++) {
		bool is_missing = requests->module->file_size % 2;
		*requests->status = (struct module_status){.has_names = !is_missing,
							   .problem = is_missing ? "gone" : NULL};
		for (size_t i = 0; i < requests->count; i++) {
			uint64_t address = requests->elf_addrs[i];
			requests->out[i] =
				(struct resolved_address){&frames[address / 4 % 4], address % 4,
							  address % 5, address / 16, 16};
		}
	}
}

struct jit_names *symbolizer_jit_names(struct symbolizer *symbolizer, const char *log_name)
{
	return (struct jit_names *)frames;
}

void jit_names_shift_dump(struct jit_names *names, int64_t offset_ms)
{
}

void jit_names_inherit(struct jit_names *child, struct jit_names *parent)
{
}

bool jit_names_are_timed(const struct jit_names *names)
{
	return true;
}

bool jit_names_vary_at(struct jit_names *names, uint64_t runtime_addr)
{
	return runtime_addr & 16;
}

const struct source_frame *jit_names_find(struct jit_names *names, uint64_t runtime_addr,
					  uint64_t time_ns)
{
	uint64_t index = (runtime_addr / 16 + time_ns / 5000000) % 7;
	return index < 6 ? &frames[index] : NULL;
}

uint32_t jit_names_line(struct jit_names *names, uint64_t runtime_addr, uint64_t time_ns)
{
	return runtime_addr % 3;
}

bool is_pack(const char *path)
{
	return false;
}

struct error *pack_open(const char *path, struct pack **pack)
{
	return error_new("no packs here");
}

void pack_close(struct pack *pack)
{
}

const struct pack_member *pack_members(const struct pack *pack, enum pack_kind kind, size_t *count)
{
	*count = 0;
	return NULL;
}

bool lacks_unwind_tables(const char *path, uint64_t elf_addr)
{
	return elf_addr & 1;
}
