#include "symbols/resolve.h"

#include "symbols/answers.h"
#include "symbols/dwarf_names.h"
#include "symbols/go_names.h"
#include "symbols/plt.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind_ranges.h"

/* Far beyond what the largest real programs need, and a few seconds of work. */
enum { FIXED_STEPS = 1 << 28, STEPS_PER_ADDRESS = 1 << 10 };

static bool any_is(const struct batch *batch, enum code_kind kind)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->findings[i].code.kind == kind)
			return true;
	return false;
}

static void find_code_ranges(struct batch *batch, const struct module_files *files)
{
	name_by_symbols(batch, files);
	if (any_is(batch, CODE_UNKNOWN))
		name_plt_stubs(batch, files);
	if (any_is(batch, CODE_UNKNOWN))
		group_by_unwind_ranges(batch, files);
	if (any_is(batch, CODE_UNNAMED))
		name_by_labels(batch, files);
}

void resolve_module(const struct places *places, const struct module_request *request,
		    struct pool *results)
{
	*request->status = (struct module_status){0};
	struct module_files files;
	module_files_open(&files, request->module, places);
	struct batch batch = {
		.elf_addrs = request->elf_addrs,
		.findings = xcalloc(request->count, sizeof *batch.findings),
		.count = request->count,
		.results = results,
		.steps_left = FIXED_STEPS + request->count * STEPS_PER_ADDRESS,
	};
	find_code_ranges(&batch, &files);
	struct dwarf_file *dwarf =
		files.dwarf && !places->names_only ? dwarf_file_open_module(&files) : NULL;
	if (dwarf)
		name_by_dwarf(&batch, &files, dwarf);
	name_by_go_table(&batch, &files);
	write_answers(&batch, &files, request);
	dwarf_file_close(dwarf);
	pool_free(&batch.scratch);
	free(batch.findings);
	module_files_close(&files);
}
