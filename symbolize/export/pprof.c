#include "export/pprof.h"

#include <string.h>

#include "base/escape.h"
#include "base/intern.h"
#include "export/gzip.h"
#include "export/protobuf.h"
#include "profile/query/totals.h"

/* The field numbers of profile.proto. */
enum { TOP_SAMPLE_TYPE = 1, TOP_SAMPLE, TOP_MAPPING, TOP_LOCATION, TOP_FUNCTION, TOP_STRING };
enum { TOP_TIME = 9, TOP_DURATION, TOP_PERIOD_TYPE, TOP_PERIOD };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD };
enum { HAS_FUNCTIONS = 7, HAS_FILES, HAS_LINES, HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

/* pprof assumes one address space, so each module gets a made-up load bias of its own. */
enum { BIAS_SHIFT = 40 };

struct writer {
	const struct profile *profile;
	struct message top, item, part;
	struct string_pool strings;
	struct intmap function_ids;
	uint32_t main_module;
	uint32_t *location_of_node;
};

static uint32_t string_id(struct writer *writer, const char *raw)
{
	return intern_id(&writer->strings, raw ? raw : "");
}

static void write_value_type(struct writer *writer, unsigned field, const char *type,
			     enum log_unit unit)
{
	static const char *const units[] = {
		[LOG_UNIT_NS] = "nanoseconds",
		[LOG_UNIT_COUNT] = "count",
		[LOG_UNIT_BYTES] = "bytes",
	};
	message_uint(&writer->item, VALUE_TYPE, string_id(writer, type));
	message_uint(&writer->item, VALUE_UNIT, string_id(writer, units[unit]));
	message_nest(&writer->top, field, &writer->item);
}

/* pprof takes the first mapping for the program, so that module trades places with module 0. */
static uint32_t mapping_place(const struct writer *writer, uint32_t module)
{
	if (module == writer->main_module)
		return 0;
	return module ? module : writer->main_module;
}

/* The busiest program. Only it keeps its addresses, and Go's pprof disassembles nothing else. */
static uint32_t find_main_module(const struct profile *profile)
{
	AUTO_FREE struct totals *totals = profile_module_totals(profile);
	AUTO_FREE uint32_t *order = totals_order(totals, profile->modules.count, true);
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.at[order[i]];
		if (!module->identity.is_vdso && !strstr(module->name, ".so"))
			return order[i];
	}
	return 0;
}

static void write_mapping(struct writer *writer, uint32_t place)
{
	const struct profile_module *module =
		&writer->profile->modules.at[mapping_place(writer, place)];
	uint64_t start = ((uint64_t)place << BIAS_SHIFT) + module->text_start;
	struct message *item = &writer->item;
	message_uint(item, MAPPING_ID, place + 1);
	message_uint(item, MAPPING_START, start);
	message_uint(item, MAPPING_LIMIT, start + module->text_size);
	message_uint(item, MAPPING_OFFSET, module->text_offset);
	message_uint(item, MAPPING_FILE, string_id(writer, module->identity.path));
	message_uint(item, MAPPING_BUILD, string_id(writer, module->build_id));
	/* Even without names, or pprof would take them from whatever file now has this path. */
	message_uint(item, HAS_FUNCTIONS, true);
	for (unsigned field = HAS_FILES; field <= HAS_INLINES; field++)
		message_uint(item, field, module->status.has_lines);
	message_nest(&writer->top, TOP_MAPPING, item);
}

static void write_mappings(struct writer *writer)
{
	for (uint32_t place = 0; place < writer->profile->modules.count; place++)
		write_mapping(writer, place);
	if (writer->profile->modules.count)
		return;
	/* With none at all, pprof makes one up and complains that it has no file. */
	message_uint(&writer->item, MAPPING_ID, 1);
	message_uint(&writer->item, HAS_FUNCTIONS, true);
	message_nest(&writer->top, TOP_MAPPING, &writer->item);
}

/* A line's file is its function's, so a function with lines in two files is written twice. */
static uint32_t function_id(struct writer *writer, const struct profile_frame *frame)
{
	const struct profile_function *function = &writer->profile->functions.at[frame->function];
	uint32_t file = string_id(writer, frame->file ? frame->file : function->file);
	uint32_t *id = intmap_slot(&writer->function_ids, pair_key(frame->function, file));
	if (*id != INTMAP_NONE)
		return *id;
	*id = (uint32_t)writer->function_ids.count;
	message_uint(&writer->part, FUNCTION_ID, *id);
	message_uint(&writer->part, FUNCTION_NAME, string_id(writer, function->name));
	/* Never the name again: pprof would then strip it of everything in () and <>. */
	message_uint(&writer->part, FUNCTION_SYSTEM_NAME, string_id(writer, function->mangled));
	message_uint(&writer->part, FUNCTION_FILE, file);
	message_nest(&writer->top, TOP_FUNCTION, &writer->part);
	return *id;
}

static uint32_t inlined_into(const struct profile *profile, uint32_t node)
{
	return node_frame(profile, node)->inlined ? profile->nodes.at[node].parent : PROFILE_NONE;
}

static void write_location(struct writer *writer, uint32_t id, uint32_t leaf)
{
	const struct profile *profile = writer->profile;
	uint32_t module = node_function(profile, leaf)->module;
	uint64_t address = node_frame(profile, leaf)->address;
	message_uint(&writer->item, LOCATION_ID, id);
	if (module != PROFILE_NONE) {
		uint64_t place = mapping_place(writer, module);
		message_uint(&writer->item, LOCATION_MAPPING, place + 1);
		address += place << BIAS_SHIFT;
	}
	message_uint(&writer->item, LOCATION_ADDRESS, address);
	for (uint32_t node = leaf; node != PROFILE_NONE; node = inlined_into(profile, node)) {
		uint32_t function = function_id(writer, node_frame(profile, node));
		message_uint(&writer->part, LINE_FUNCTION, function);
		message_uint(&writer->part, LINE_NUMBER, node_frame(profile, node)->line);
		message_nest(&writer->item, LOCATION_LINE, &writer->part);
	}
	message_nest(&writer->top, TOP_LOCATION, &writer->item);
}

/* A location is an address with its whole chain of inlined frames. */
static void write_locations(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	AUTO_FREE bool *ends_chain = xcalloc(profile->nodes.count, sizeof *ends_chain);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		ends_chain[i] = node->self_weight || node->self_count;
		if (node->parent != PROFILE_NONE && !node_frame(profile, i)->inlined)
			ends_chain[node->parent] = true;
	}
	struct intmap ids = {0};
	AUTO_FREE bool *written = xcalloc(profile->nodes.count + 1, sizeof *written);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t outer = inlined_into(profile, i);
		uint32_t outer_id = outer == PROFILE_NONE ? 0 : writer->location_of_node[outer];
		uint32_t *id = intmap_slot(&ids, pair_key(outer_id, profile->nodes.at[i].frame));
		if (*id == INTMAP_NONE)
			*id = (uint32_t)ids.count;
		writer->location_of_node[i] = *id;
		if (ends_chain[i] && !written[*id]) {
			written[*id] = true;
			write_location(writer, *id, i);
		}
	}
	intmap_free(&ids);
}

static void add_label(struct writer *writer, const char *key, const char *text)
{
	if (!*text)
		return;
	message_uint(&writer->part, LABEL_KEY, string_id(writer, key));
	message_uint(&writer->part, LABEL_TEXT, string_id(writer, text));
	message_nest(&writer->item, SAMPLE_LABEL, &writer->part);
}

/* Ids are text, because pprof would add up or scale a number. */
static void add_labels(struct writer *writer, const struct profile_thread *thread)
{
	const struct profile_process *process = &writer->profile->processes.at[thread->process];
	AUTO_FREE char *pid = xformat("%u", process->pid), *tid = xformat("%u", thread->tid);
	add_label(writer, "process", process->comm);
	add_label(writer, "pid", pid);
	add_label(writer, "thread", thread->name);
	add_label(writer, "tid", tid);
	add_label(writer, "label", thread->label);
}

/* The samples of one thread that have one stack. */
struct sum {
	uint32_t node, thread;
	uint64_t count, weight;
};

static void write_sum(struct writer *writer, const struct sum *sum)
{
	const struct profile *profile = writer->profile;
	bool starts_location = true;
	for (uint32_t i = sum->node; i != PROFILE_NONE; i = profile->nodes.at[i].parent) {
		if (starts_location)
			message_varint(&writer->part, writer->location_of_node[i]);
		starts_location = !node_frame(profile, i)->inlined;
	}
	message_nest(&writer->item, SAMPLE_LOCATIONS, &writer->part);
	/* Unattributed time has weight and no samples. */
	message_varint(&writer->part, profile->nodes.at[sum->node].self_count ? sum->count : 0);
	message_varint(&writer->part, sum->weight);
	message_nest(&writer->item, SAMPLE_VALUES, &writer->part);
	add_labels(writer, &profile->threads.at[sum->thread]);
	message_nest(&writer->top, TOP_SAMPLE, &writer->item);
}

static void write_samples(struct writer *writer)
{
	VECTOR(struct sum) sums = {0};
	struct intmap places = {0};
	for (size_t i = 0; i < writer->profile->samples.count; i++) {
		const struct profile_sample *sample = &writer->profile->samples.at[i];
		uint32_t *place = intmap_slot(&places, pair_key(sample->node, sample->thread));
		if (!sums.count || *place == INTMAP_NONE) {
			*place = (uint32_t)sums.count;
			*vector_add(&sums) = (struct sum){sample->node, sample->thread, 0, 0};
		}
		sums.at[*place].count++;
		sums.at[*place].weight += sample->weight;
	}
	intmap_free(&places);
	for (size_t i = 0; i < sums.count; i++)
		write_sum(writer, &sums.at[i]);
	vector_free(&sums);
}

static void write_strings(struct writer *writer)
{
	for (size_t i = 0; i < writer->strings.strings.count; i++) {
		AUTO_FREE char *text = escaped_text(writer->strings.strings.at[i].text);
		message_bytes(&writer->top, TOP_STRING, text, strlen(text));
	}
}

void pprof_write(FILE *out, const struct profile *profile)
{
	AUTO_FREE uint32_t *locations = xcalloc(profile->nodes.count, sizeof *locations);
	struct writer writer = {
		.profile = profile,
		.main_module = find_main_module(profile),
		.location_of_node = locations,
	};
	string_id(&writer, ""); /* the format reserves string 0 */
	write_value_type(&writer, TOP_SAMPLE_TYPE, "samples", LOG_UNIT_COUNT);
	write_value_type(&writer, TOP_SAMPLE_TYPE, profile->event, profile->unit);
	write_value_type(&writer, TOP_PERIOD_TYPE, profile->event, profile->unit);
	message_uint(&writer.top, TOP_PERIOD, profile->period);
	message_uint(&writer.top, TOP_TIME, profile->start_realtime_ns);
	message_uint(&writer.top, TOP_DURATION, profile->duration_ns);
	write_mappings(&writer);
	write_locations(&writer);
	write_samples(&writer);
	write_strings(&writer);
	gzip_write(out, writer.top.bytes, writer.top.size);

	free(writer.top.bytes);
	free(writer.item.bytes);
	free(writer.part.bytes);
	string_pool_free(&writer.strings);
	intmap_free(&writer.function_ids);
}
