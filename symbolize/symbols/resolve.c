#include "symbols/resolve.h"

#include "symbols/answers.h"
#include "symbols/dwarf/dwarf_names.h"
#include "symbols/elf/ambiguous_names.h"
#include "symbols/elf/assembly_ranges.h"
#include "symbols/elf/cancellation.h"
#include "symbols/elf/ifuncs.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/unwind_ranges.h"
#include "symbols/go/go_names.h"
#include "symbols/pack/pack.h"
#include "symbols/pack/packed_names.h"

/* Far beyond what the largest real programs need, and a few seconds of work. */
enum { FIXED_STEPS = 1 << 28, STEPS_PER_ADDRESS = 1 << 10 };

static bool any_is(const struct batch *batch, enum code_kind kind)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->infos[i].code.kind == kind)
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
	if (any_is(batch, CODE_UNKNOWN))
		name_variables(batch, files);
}

/* Last, since it is the least exact. */
static void infer_from_code(struct batch *batch, const struct module_files *files)
{
	size_t covered = 0;
	while (covered < batch->count && !is_uncovered(&batch->infos[covered]))
		covered++;
	if (covered < batch->count) {
		group_assembly(batch, files);
		/* With neither, nothing shows where a stripped function follows a label's code. */
		if (files->code || files->has_symtab)
			name_by_labels(batch, files);
	}
	name_ifunc_targets(batch, files);
	name_cancellation_helpers(batch, files);
}

static void resolve_from_files(const struct search_paths *search_paths,
			       const struct module_request *request, struct pool *results)
{
	struct module_files files;
	module_files_open(&files, request->module, search_paths);
	struct batch batch = {
		.elf_addrs = request->elf_addrs,
		.infos = xcalloc(request->count, sizeof *batch.infos),
		.count = request->count,
		.results = results,
		.steps_left = FIXED_STEPS + request->count * STEPS_PER_ADDRESS,
	};
	find_code_ranges(&batch, &files);
	bool wants_dwarf = files.dwarf && !search_paths->names_only;
	struct dwarf_file *dwarf = wants_dwarf ? dwarf_file_open_module(&files) : NULL;
	batch.has_bad_dwarf = wants_dwarf && (!dwarf || !dwarf->sections.info.size);
	if (dwarf)
		name_by_dwarf(&batch, &files, dwarf);
	name_by_go_table(&batch, &files);
	infer_from_code(&batch, &files);
	if (!search_paths->keeps_dwarf_names) {
		mark_folded_code(&batch, &files);
		place_static_namesakes(&batch);
	}
	write_answers(&batch, &files, request);
	dwarf_file_close(dwarf);
	pool_free(&batch.scratch);
	free(batch.infos);
	module_files_close(&files);
}

/* Returns whether a pack has the module. */
static bool resolve_from_packs(const struct search_paths *search_paths,
			       const struct module_request *request, struct pool *results)
{
	bool is_packed = false;
	memset(request->out, 0, request->count * sizeof *request->out);
	for (size_t i = 0; i < search_paths->packs.count; i++) {
		struct byte_span names = pack_find(search_paths->packs.at[i], PACK_NAMES,
						   module_key(request->module).text);
		if (names.size)
			packed_names_read(names, request, search_paths->names_only, results);
		is_packed |= names.size > 0;
	}
	return is_packed;
}

/* This machine may have debug files that the pack's maker lacked, and the code for annotate. */
static void improve_from_files(const struct search_paths *search_paths,
			       const struct module_request *request, struct pool *results)
{
	struct search_paths here = *search_paths;
	bool lacks_answers = false, lacks_lines = false;
	for (size_t i = 0; i < request->count; i++) {
		lacks_answers |= !request->out[i].frame_count;
		lacks_lines |= !request->out[i].frame_count || !request->out[i].frames->file;
	}
	here.names_only |= !lacks_lines;
	AUTO_FREE struct resolved_address *found = xcalloc(request->count, sizeof *found);
	struct module_status status = {0};
	struct module_request again = *request;
	again.out = found;
	again.status = &status;
	resolve_from_files(&here, &again, results);
	bool improved = false;
	for (size_t i = 0; i < request->count; i++) {
		if (!is_better_answer(&found[i], &request->out[i]))
			continue;
		request->out[i] = found[i];
		improved = true;
	}
	request->status->code_path = status.code_path;
	/* Only folders that are read beside the pack can have addresses that it lacks. */
	if (improved || (lacks_answers && search_paths->saved_folders.count))
		*request->status = status;
}

void resolve_module(const struct search_paths *search_paths, const struct module_request *request,
		    struct pool *results)
{
	struct module_status *status = request->status;
	*status = (struct module_status){0};
	if (request->count && resolve_from_packs(search_paths, request, results))
		improve_from_files(search_paths, request, results);
	else
		resolve_from_files(search_paths, request, results);
	for (size_t i = 0; i < request->count; i++) {
		const struct resolved_address *answer = &request->out[i];
		status->has_names |= answer->named;
		status->has_lines |= answer->frame_count && answer->frames->line;
	}
}
