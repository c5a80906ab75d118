/* Finds the functions and inlined calls around the wanted addresses in one walk of a unit. */
#include <dwarf.h>

#include "base/intmap.h"
#include "symbols/dwarf/dwarf_names.h"

enum { MAX_NESTING = 1024 };

struct walk {
	struct unit_job *job;
	const struct dwarf_unit *unit;
	bool is_split;
	bool is_thorough; /* also enters types, and functions that cover no wanted address */
};

/* The state of the walk at one depth. */
struct walk_level {
	const struct scope *scope; /* NULL outside functions that cover wanted addresses */
	struct slice span;
	unsigned nesting;
};

struct claim {
	struct unit_job *job;
	struct slice within, claimed;
	struct scope *scope;
};

static bool claim_for_scope(uint64_t start, uint64_t end, void *context)
{
	struct claim *claim = context;
	struct batch *batch = claim->job->batch;
	struct slice slice = {0};
	if (start >= claim->job->lowest_code)
		slice = batch_slice(batch, claim->within, start, end);
	for (size_t i = slice.first; i < slice.end; i++) {
		if (batch->infos[i].unit != claim->job->number)
			continue;
		if (!claim->scope)
			claim->scope = pool_alloc(&batch->scratch, sizeof *claim->scope);
		batch->infos[i].scope = claim->scope;
		slice_include(&claim->claimed, i);
	}
	return batch_count_steps(batch, 1);
}

static const char *symbol_of(const struct walk *walk, Dwarf_Die *die, struct die_code *code)
{
	struct origin_name uncached = {0}, *name = &uncached;
	Dwarf_Die origin = *die;
	/* Of the forms of reference, those up to DW_FORM_ref_udata stay within this file. */
	if (code->origin.code && code->origin.form <= DW_FORM_ref_udata &&
	    dwarf_formref_die(&code->origin, &origin))
		name = &walk->job->origins[hash_mix(0, (uintptr_t)origin.addr) % ORIGIN_CACHE_SIZE];
	if (name->die == origin.addr)
		return name->symbol;
	const char *symbol = dwarf_function_symbol(walk->unit->file, &origin);
	if (symbol && walk->is_split)
		symbol = pool_string(&walk->job->batch->scratch, symbol, strlen(symbol));
	*name = (struct origin_name){origin.addr, symbol};
	return symbol;
}

/* Moves level into the DIE if that covers a wanted address. */
static bool enter_scope(const struct walk *walk, Dwarf_Die *die, bool is_inlined,
			struct walk_level *level)
{
	struct unit_job *job = walk->job;
	struct claim claim = {.job = job, .within = is_inlined ? level->span : job->span};
	struct die_code code;
	if (!read_die_code(die, &code))
		return false;
	visit_ranges(walk->unit, &code, claim_for_scope, &claim);
	struct scope *scope = claim.scope;
	if (!scope)
		return false;
	*scope = (struct scope){.symbol = symbol_of(walk, die, &code), .depth = 1};
	if (is_inlined) {
		scope->outer = level->scope;
		scope->depth += level->scope->depth;
		scope->call_line = (uint32_t)dwarf_unit_number(walk->unit, &code.call_line);
		if (code.call_file.code)
			scope->call_file = line_table_path(
				&job->lines, dwarf_unit_number(walk->unit, &code.call_file),
				job->batch->results);
	}
	level->scope = scope;
	level->span = claim.claimed;
	return true;
}

/* Returns whether the DIE's children matter. */
static bool visit_die(const struct walk *walk, Dwarf_Die *die, struct walk_level *level)
{
	int tag = dwarf_tag(die);
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
		if ((tag == DW_TAG_subprogram || level->scope) &&
		    enter_scope(walk, die, tag != DW_TAG_subprogram, level))
			return true;
		level->scope = NULL;
		return walk->is_thorough;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
		return walk->is_thorough;
	default:
		return false;
	}
}

/*
 * Returns the zero that ends the list of children, or NULL. The parent's sibling follows it, which
 * saves libdw from skipping the same children again: clang and rustc write no DW_AT_sibling.
 */
static uint8_t *walk_children(const struct walk *walk, Dwarf_Die *parent, struct walk_level level)
{
	Dwarf_Die die;
	if (++level.nesting > MAX_NESTING || dwarf_child(parent, &die))
		return NULL;
	while (batch_count_steps(walk->job->batch, 1)) {
		struct walk_level inner = level;
		uint8_t *end =
			visit_die(walk, &die, &inner) ? walk_children(walk, &die, inner) : NULL;
		Dwarf_Die next = {.addr = end ? end + 1 : NULL, .cu = die.cu};
		int result = end ? 0 : dwarf_siblingof(&die, &next);
		uint8_t *at = next.addr;
		if (result < 0 || !at || at >= walk->unit->end || at <= (uint8_t *)die.addr)
			return NULL;
		if (result > 0 || !*at)
			return at;
		die = next;
	}
	return NULL;
}

/* Lambdas, local classes and Rust methods are nested in types and in other functions. */
static bool missed_any(const struct unit_job *job)
{
	for (size_t i = job->span.first; i < job->span.end; i++) {
		const struct address_info *info = &job->batch->infos[i];
		bool is_padding = job->has_symtab && info->code.kind == CODE_UNKNOWN;
		if (info->unit == job->number && !info->scope && !is_padding)
			return true;
	}
	return false;
}

void find_scopes(struct unit_job *job, const struct dwarf_unit *unit, bool is_split)
{
	struct walk walk = {job, unit, is_split, .is_thorough = false};
	Dwarf_Die top = unit->die;
	walk_children(&walk, &top, (struct walk_level){.span = job->span});
	if (missed_any(job)) {
		walk.is_thorough = true;
		walk_children(&walk, &top, (struct walk_level){.span = job->span});
	}
	/* The next split unit may be mapped at the same addresses. */
	if (is_split)
		memset(job->origins, 0, sizeof job->origins);
}
