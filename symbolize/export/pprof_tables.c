#include "export/pprof_tables.h"

#include <string.h>

#include "base/escape.h"

enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD };
enum { HAS_FUNCTIONS = 7, HAS_FILES, HAS_LINES, HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

uint32_t pprof_string(struct pprof_tables *tables, const char *raw)
{
	size_t known = tables->strings.strings.count;
	uint32_t id = intern_id(&tables->strings, raw ? raw : "");
	if (id == known) {
		AUTO_FREE char *text = escaped_text(raw ? raw : "");
		message_bytes(&tables->top, TOP_STRING, text, strlen(text));
	}
	return id;
}

/* Adds it to outer and frees it. */
static void nest(struct message *outer, unsigned field, struct message *inner)
{
	message_nest(outer, field, inner);
	free(inner->bytes);
}

/* pprof assumes one address space, so each mapping gets a made-up load bias of its own. */
static uint64_t bias_of(uint32_t mapping)
{
	return (uint64_t)(mapping - 1) << 40;
}

static void describe_module(struct pprof_tables *tables, struct message *item, uint32_t id,
			    const struct profile_module *module)
{
	uint64_t start = bias_of(id) + module->text_start;
	message_uint(item, MAPPING_START, start);
	message_uint(item, MAPPING_LIMIT, start + module->text_size);
	message_uint(item, MAPPING_OFFSET, module->text_offset);
	message_uint(item, MAPPING_FILE, pprof_string(tables, module->identity.path));
	message_uint(item, MAPPING_BUILD, pprof_string(tables, module->build_id));
	for (unsigned field = HAS_FILES; field <= HAS_INLINES; field++)
		message_uint(item, field, module->status.has_lines);
}

static uint32_t mapping_id(struct pprof_tables *tables, uint32_t module)
{
	uint32_t *id = intmap_slot(&tables->mapping_ids, module);
	if (*id != INTMAP_NONE)
		return *id;
	*id = (uint32_t)tables->mapping_ids.count;
	struct message item = {0};
	message_uint(&item, MAPPING_ID, *id);
	/* Even without names, or pprof would take them from whatever file now has this path. */
	message_uint(&item, HAS_FUNCTIONS, true);
	if (module != PROFILE_NONE)
		describe_module(tables, &item, *id, &tables->profile->modules.at[module]);
	nest(&tables->top, TOP_MAPPING, &item);
	return *id;
}

/* A line's file is its function's, so a function with lines in two files is written twice. */
static uint32_t function_id(struct pprof_tables *tables, const struct profile_frame *frame)
{
	static const struct profile_function truncated = {.name = "[truncated]"};
	const struct profile_function *function =
		frame->function == PROFILE_NONE ? &truncated
						: &tables->profile->functions.at[frame->function];
	uint32_t file = pprof_string(tables, frame->file ? frame->file : function->file);
	uint32_t *id = intmap_slot(&tables->function_ids, pair_key(frame->function, file));
	if (*id != INTMAP_NONE)
		return *id;
	*id = (uint32_t)tables->function_ids.count;
	struct message item = {0};
	message_uint(&item, FUNCTION_ID, *id);
	message_uint(&item, FUNCTION_NAME, pprof_string(tables, function_label(function)));
	/* Never the name again: pprof would then strip it of everything in () and <>. */
	message_uint(&item, FUNCTION_SYSTEM_NAME, pprof_string(tables, function->mangled));
	message_uint(&item, FUNCTION_FILE, file);
	nest(&tables->top, TOP_FUNCTION, &item);
	return *id;
}

static void add_line(struct pprof_tables *tables, struct message *location,
		     const struct profile_frame *frame)
{
	struct message line = {0};
	message_uint(&line, LINE_FUNCTION, function_id(tables, frame));
	message_uint(&line, LINE_NUMBER, frame->line);
	nest(location, LOCATION_LINE, &line);
}

static uint32_t write_location(struct pprof_tables *tables, uint32_t leaf, uint32_t caller)
{
	const struct profile *profile = tables->profile;
	uint32_t module = node_function(profile, leaf)->module;
	uint32_t mapping = module == PROFILE_NONE ? 0 : mapping_id(tables, module);
	struct message item = {0};
	message_uint(&item, LOCATION_ID, ++tables->location_count);
	message_uint(&item, LOCATION_MAPPING, mapping);
	message_uint(&item, LOCATION_ADDRESS,
		     node_frame(profile, leaf)->address + (mapping ? bias_of(mapping) : 0));
	for (uint32_t node = leaf; node != caller; node = profile->nodes.at[node].parent)
		add_line(tables, &item, node_frame(profile, node));
	nest(&tables->top, TOP_LOCATION, &item);
	return tables->location_count;
}

uint32_t pprof_location(struct pprof_tables *tables, uint32_t *node)
{
	const struct profile *profile = tables->profile;
	uint32_t leaf = *node, chain = PROFILE_NONE;
	for (bool goes_on = true; goes_on && *node != PROFILE_NONE;) {
		const struct profile_node *at = &profile->nodes.at[*node];
		uint32_t *longer = intmap_slot(&tables->chains, pair_key(chain, at->frame));
		if (*longer == INTMAP_NONE) {
			*longer = (uint32_t)tables->location_ids.count;
			*vector_add(&tables->location_ids) = 0;
		}
		chain = *longer;
		goes_on = profile->frames.at[at->frame].inlined;
		*node = at->parent;
	}
	uint32_t *id = &tables->location_ids.at[chain];
	if (!*id)
		*id = write_location(tables, leaf, *node);
	return *id;
}

uint32_t pprof_truncated_location(struct pprof_tables *tables)
{
	if (tables->truncated_id)
		return tables->truncated_id;
	struct message item = {0};
	tables->truncated_id = ++tables->location_count;
	message_uint(&item, LOCATION_ID, tables->truncated_id);
	add_line(tables, &item, &(struct profile_frame){.function = PROFILE_NONE});
	nest(&tables->top, TOP_LOCATION, &item);
	return tables->truncated_id;
}

void pprof_tables_start(struct pprof_tables *tables, const struct profile *profile,
			uint32_t main_module)
{
	*tables = (struct pprof_tables){.profile = profile};
	pprof_string(tables, ""); /* the format reserves string 0 */
	/* pprof takes the first mapping for the program. Without any it makes one up, and
	 * complains. */
	mapping_id(tables, main_module);
}

void pprof_tables_free(struct pprof_tables *tables)
{
	free(tables->top.bytes);
	string_pool_free(&tables->strings);
	intmap_free(&tables->mapping_ids);
	intmap_free(&tables->function_ids);
	intmap_free(&tables->chains);
	vector_free(&tables->location_ids);
}
