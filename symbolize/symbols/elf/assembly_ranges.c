#include "symbols/elf/assembly_ranges.h"

#include <sys/param.h>

#include "symbols/elf/direct_calls.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/unwind_ranges.h"

enum { FUNCTION_ALIGNMENT = 16 };

/* Of one address: the nearest bounds that lie between it and its neighbours in the batch. */
struct bounds {
	uint64_t start, end;
	bool is_code;
};

struct grouping {
	struct batch *batch;
	struct bounds *bounds;
};

static void add_bound(struct grouping *grouping, uint64_t elf_addr)
{
	const struct batch *batch = grouping->batch;
	size_t next = batch_lower_bound(batch, batch_whole(batch), elf_addr);
	if (next < batch->count)
		grouping->bounds[next].start = MAX(grouping->bounds[next].start, elf_addr);
	if (next)
		grouping->bounds[next - 1].end = MIN(grouping->bounds[next - 1].end, elf_addr);
}

static void add_range(const struct code_range *range, void *grouping)
{
	/* NASM lists a label within a function as "function.label". */
	if (!range->size && range->is_local && strchr(range->symbol, '.'))
		return;
	add_bound(grouping, range->start);
	add_bound(grouping, range->start + range->size);
}

/* Stripping keeps no trace of a function but the references to it, and not all of those are real.
 */
static void add_reference(struct grouping *grouping, struct elf_file *file, struct byte_span code,
			  uint64_t code_addr, uint64_t target)
{
	enum { X86_RET = 0xc3 };
	uint64_t offset = target - code_addr;
	if (offset < code.size && (file->machine != EM_X86_64 || target % FUNCTION_ALIGNMENT == 0 ||
				   span_fixed(code, offset - 1, 1) == X86_RET))
		add_bound(grouping, target);
}

/* Libraries that choose their kernels by the CPU reach them through tables of pointers. */
static void add_references(struct grouping *grouping, struct elf_file *file,
			   struct elf_section *section)
{
	struct byte_span code = elf_section_content(file, section);
	uint64_t code_addr = section->header.sh_addr, target;
	for (struct call_search calls = {file->machine, code, code_addr, 0};
	     next_direct_call(&calls, &target);)
		add_reference(grouping, file, code, code_addr, target);
	for (struct relative_relocations each = {0}; elf_file_next_relative(file, &each);)
		add_reference(grouping, file, code, code_addr, each.value);
}

static void add_code(struct grouping *grouping, uint64_t elf_addr, uint64_t size)
{
	struct batch *batch = grouping->batch;
	struct slice slice = batch_slice(batch, batch_whole(batch), elf_addr, elf_addr + size);
	for (size_t i = slice.first; i < slice.end; i++)
		grouping->bounds[i].is_code = true;
	add_bound(grouping, elf_addr);
	add_bound(grouping, elf_addr + size);
}

static bool has_uncovered(struct batch *batch, const GElf_Shdr *section)
{
	struct slice slice = batch_slice(batch, batch_whole(batch), section->sh_addr,
					 section->sh_addr + section->sh_size);
	while (slice.first < slice.end && !is_uncovered(&batch->infos[slice.first]))
		slice.first++;
	return slice.first < slice.end;
}

/* Also those without content, as in a debug file or a saved copy. */
static void add_sections(struct grouping *grouping, struct elf_file *file)
{
	for (struct elf_section each = {0}; (each.handle = elf_nextscn(file->elf, each.handle));) {
		if (!gelf_getshdr(each.handle, &each.header) ||
		    !(each.header.sh_flags & SHF_EXECINSTR) ||
		    !has_uncovered(grouping->batch, &each.header))
			continue;
		add_code(grouping, each.header.sh_addr, each.header.sh_size);
		if (each.header.sh_type == SHT_PROGBITS && !(each.header.sh_flags & SHF_COMPRESSED))
			add_references(grouping, file, &each);
	}
}

void group_assembly(struct batch *batch, const struct module_files *files)
{
	AUTO_FREE struct bounds *bounds = xcalloc(batch->count, sizeof *bounds);
	struct grouping grouping = {batch, bounds};
	for (size_t i = 0; i < batch->count; i++)
		bounds[i].end = UINT64_MAX;
	if (files->all.count)
		add_sections(&grouping, files->code ? files->code : files->all.at[0]);
	symbol_table_visit(files, add_range, &grouping);
	unwind_ranges_visit(files, add_range, &grouping);
	for (size_t i = 1, last = batch->count - 1; i <= last; i++) {
		bounds[i].start = MAX(bounds[i].start, bounds[i - 1].start);
		bounds[last - i].end = MIN(bounds[last - i].end, bounds[last - i + 1].end);
	}
	for (size_t i = 0; i < batch->count; i++)
		if (bounds[i].is_code && is_uncovered(&batch->infos[i]))
			batch->infos[i].code = (struct code_range){
				.kind = CODE_UNNAMED,
				.start = bounds[i].start,
				.size = bounds[i].end - bounds[i].start,
			};
}
