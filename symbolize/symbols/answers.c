#include "symbols/answers.h"

#include <inttypes.h>

#include "symbols/demangle.h"

enum { NAME_CACHE_SIZE = 1 << 12 };

struct cached_name {
	const char *symbol, *function, *mangled;
};

struct name_context {
	struct pool *pool;
	const char *module_name;
	bool is_go, keeps_dwarf_names;
	/* By the symbol's address. The same few functions are inlined everywhere. */
	struct cached_name cache[NAME_CACHE_SIZE];
};

static size_t base_length(const struct name_context *context, const char *symbol)
{
	if (!context->is_go)
		return symbol_base_length(symbol);
	/* main.cold is a function of its own in Go, but f.abi0 is f in assembly. */
	size_t length = strlen(symbol), suffix = strlen(".abi0");
	return length > suffix && !strcmp(symbol + length - suffix, ".abi0") ? length - suffix
									     : length;
}

static void name_frame(struct name_context *context, const char *symbol, struct source_frame *frame)
{
	uint64_t hash = (uintptr_t)symbol * 0x9e3779b97f4a7c15;
	struct cached_name *name = &context->cache[(hash >> 32) % NAME_CACHE_SIZE];
	if (name->symbol != symbol) {
		const char *base = pool_string(context->pool, symbol, base_length(context, symbol));
		const char *demangled = demangle(context->pool, base);
		*name = (struct cached_name){symbol, demangled ? demangled : base,
					     demangled ? base : NULL};
	}
	frame->function = name->function;
	frame->mangled = name->mangled;
}

/* The symbol table comes first: it has the name that the program calls, such as malloc. */
static bool name_outermost(struct name_context *context, const struct code_range *code,
			   const struct scope *scope, uint64_t elf_addr, struct source_frame *frame)
{
	const char *symbol = code->symbol;
	if (!symbol && scope)
		symbol = scope->symbol;
	if (!symbol) {
		frame->function = pool_format(context->pool, "%s+0x%" PRIx64, context->module_name,
					      code->size ? code->start : elf_addr);
		return false;
	}
	name_frame(context, symbol, frame);
	if (code->kind == CODE_PLT_STUB || code->kind == CODE_IFUNC_RESOLVER) {
		frame->function = pool_format(context->pool, "%s@%s", frame->function,
					      code->kind == CODE_PLT_STUB ? "plt" : "ifunc");
		frame->mangled = NULL;
	}
	if (code->is_folded)
		frame->function = pool_format(context->pool, "%s" FOLDED_MARK, frame->function);
	return true;
}

/* GCC splits a function and inlines the parts back into it, under the name that DWARF knows. */
static const char *inlined_symbol(const struct name_context *context,
				  const struct address_info *info, const struct scope *scope)
{
	const struct scope *outer = scope->outer;
	bool is_own_part = !outer->outer && outer->symbol && !strcmp(outer->symbol, scope->symbol);
	return is_own_part && info->code.symbol && !context->keeps_dwarf_names ? info->code.symbol
									       : scope->symbol;
}

static struct resolved_address answer(struct name_context *context, const struct address_info *info,
				      uint64_t elf_addr)
{
	const struct scope *scope = info->scope;
	if (info->code.kind == CODE_UNKNOWN && !scope && !info->line)
		return (struct resolved_address){0};
	struct source_frame *frames =
		pool_alloc(context->pool, (scope ? scope->depth : 1) * sizeof *frames);
	uint32_t count = 0;
	struct source_frame frame = {.file = info->file, .line = info->line};
	for (; scope && scope->outer; scope = scope->outer) {
		if (scope->symbol) {
			name_frame(context, inlined_symbol(context, info, scope), &frame);
			frames[count++] = frame;
		}
		frame = (struct source_frame){.file = scope->call_file, .line = scope->call_line};
	}
	bool named = name_outermost(context, &info->code, scope, elf_addr, &frame);
	frames[count++] = frame;
	return (struct resolved_address){frames, count, named, info->code.start, info->code.size};
}

static const char *describe(enum original_state state)
{
	switch (state) {
	case ORIGINAL_DELETED:
		return "was deleted after it was recorded, or is not on this machine";
	case ORIGINAL_UNREADABLE:
		return "cannot be read by this user";
	case ORIGINAL_NOT_ELF:
		return "was replaced after it was recorded, by something that is not a program";
	case ORIGINAL_ELSEWHERE:
		return "is another build here than where it was recorded";
	case ORIGINAL_REBUILT:
		return "was rebuilt or replaced after it was recorded";
	case ORIGINAL_CHANGED:
		return "was rebuilt or replaced after it was recorded (its size or date changed)";
	default:
		return "was deleted or replaced while it ran, and has no build-id to find it by";
	}
}

static void report_missing_file(struct pool *pool, const struct module_files *files,
				struct module_status *status)
{
	const char *outcome = "its functions have no names";
	if (files->dwarf)
		outcome = "names and lines come from its debug file";
	else if (files->all.count)
		outcome = "names come from the saved copy, without lines";
	status->problem = pool_format(pool, "%s %s; %s", files->module->path,
				      describe(files->original), outcome);
	if (files->original == ORIGINAL_UNVERIFIABLE)
		status->remedy = "link it with -Wl,--build-id and record again";
	else if (files->original == ORIGINAL_ELSEWHERE)
		status->remedy = "pass --symfs DIR, with that image's or machine's files in DIR";
	else if (files->module->build_id_size)
		status->remedy = "pass --symfs DIR, with the original anywhere below DIR";
	else
		status->remedy =
			"pass --symfs DIR, with the original in DIR and its date kept (cp -p)";
}

static void write_status(const struct batch *batch, const struct module_files *files,
			 struct module_status *status)
{
	struct pool *pool = batch->results;
	if (files->code && files->code->fd >= 0)
		status->code_path = pool_format(pool, "%s", files->code->path);
	if (files->module->is_vdso && !files->code) {
		status->problem = "the vDSO was not saved, and this kernel has a different one";
		status->remedy = "read the recording on the machine that made it";
	} else if (!files->code && files->original != ORIGINAL_MATCHES) {
		report_missing_file(pool, files, status);
		if (files->download_timed_out)
			status->problem =
				pool_format(pool, "%s (debuginfod timed out)", status->problem);
	} else if (files->download_timed_out) {
		status->problem = pool_format(
			pool, "%s has no debug file: debuginfod timed out, and was not asked again",
			files->module->path);
		status->remedy =
			"check or unset DEBUGINFOD_URLS, or give it more seconds with DEBUGINFOD_TIMEOUT";
	} else if (files->stale_debug_file && !files->dwarf) {
		status->problem = pool_format(pool, "%s is the debug file of another build of %s",
					      files->stale_debug_file, files->module->path);
		status->remedy = "pass --debug-dir DIR, with the matching one anywhere below DIR";
	} else if (batch->has_bad_dwarf) {
		status->problem = pool_format(
			pool, "the DWARF in %s is damaged; lines are left out", files->dwarf->path);
		status->remedy = "copy or install that file again";
	} else if (batch->missing_dwarf) {
		status->problem = pool_format(
			pool,
			"%s keeps part of its DWARF in %s, which is missing or of another build; inlined functions are left out",
			files->module->path, batch->missing_dwarf);
		status->remedy = "pass --debug-dir DIR, with the matching file in DIR";
	}
}

void write_answers(struct batch *batch, const struct module_files *files,
		   const struct module_request *request)
{
	AUTO_FREE struct name_context *context = xcalloc(1, sizeof *context);
	context->pool = batch->results;
	context->module_name = basename(files->module->path);
	context->keeps_dwarf_names = files->search_paths->keeps_dwarf_names;
	context->is_go = module_files_with(files, ".note.go.buildid", NULL) ||
			 module_files_with(files, ".gopclntab", NULL);
	for (size_t i = 0; i < batch->count; i++)
		request->out[i] = answer(context, &batch->infos[i], batch->elf_addrs[i]);
	write_status(batch, files, request->status);
}
