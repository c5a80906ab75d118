#include "log/reader.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>

#include "base/id_table.h"
#include "base/intmap.h"
#include "base/memory.h"

/* Over 30 years, and small enough that sums of times cannot overflow. */
#define MAX_TIME_US (UINT64_C(1) << 50)
#define MAX_WEIGHT (UINT64_C(1) << 60)

/* Where a module's variables lie in its process. Empty once it has been unloaded. */
struct data_range {
	uint64_t start, size, bias;
};

struct log_reader {
	struct log_stream stream;
	bool passed_pending;
	bool event_known[LOG_MAX_EVENTS];
	uint64_t periods[LOG_MAX_EVENTS];
	struct id_table module_slots, thread_slots, node_slots;
	struct intmap function_slots;
	uint32_t function_count;
	VECTOR(struct data_range) module_data; /* by slot */
	VECTOR(uint64_t) thread_times_us;
	VECTOR(struct log_node) nodes;
	VECTOR(uint16_t) depths;
	struct log_decoder decoder; /* last: its buffers need no clearing */
};

static const char undefined[] = "a record refers to something that was never defined";

struct error *log_reader_open(const struct log_input *file, struct log_reader **reader)
{
	*reader = xmalloc(sizeof **reader);
	memset(*reader, 0, offsetof(struct log_reader, decoder.frames));
	struct error *error = stream_open(&(*reader)->stream, file);
	if (error) {
		free(*reader);
		*reader = NULL;
	}
	return error;
}

void log_reader_close(struct log_reader *reader)
{
	stream_close(&reader->stream);
	id_table_free(&reader->module_slots);
	id_table_free(&reader->thread_slots);
	id_table_free(&reader->node_slots);
	intmap_free(&reader->function_slots);
	vector_free(&reader->thread_times_us);
	vector_free(&reader->module_data);
	vector_free(&reader->nodes);
	vector_free(&reader->depths);
	free(reader);
}

static uint32_t add_node(struct log_reader *reader, uint32_t id, struct log_node node,
			 unsigned depth)
{
	uint32_t slot = (uint32_t)reader->nodes.count;
	*vector_add(&reader->nodes) = node;
	*vector_add(&reader->depths) = (uint16_t)depth;
	id_table_set(&reader->node_slots, id, slot);
	return slot;
}

static bool start_segment(struct log_reader *reader, struct log_record *record)
{
	const struct stream_segment *segment = stream_next_segment(&reader->stream);
	if (!segment)
		return false;
	reader->passed_pending = false;
	reader->nodes.count = reader->depths.count = 0;
	id_table_free(&reader->node_slots);
	intmap_free(&reader->function_slots);
	reader->function_count = 0;
	for (uint32_t root = 0; root < LOG_FIRST_NODE; root++)
		add_node(reader, root, (struct log_node){0, root, LOG_NO_MODULE}, 0);
	record->kind = LOG_SEGMENT_START;
	record->offset = segment->offset;
	record->size = sizeof segment->head;
	record->segment = segment->head;
	return true;
}

static void link_module(struct log_reader *reader, struct log_module *module)
{
	module->slot = id_table_get(&reader->module_slots, module->id);
	if (module->slot != ID_NONE)
		return;
	module->slot = (uint32_t)reader->module_data.count;
	id_table_set(&reader->module_slots, module->id, module->slot);
	uint64_t start = UINT64_MAX, end = 0;
	for (const struct log_load *load = module->loads; load < module->loads + module->load_count;
	     load++)
		if (load->flags & PF_W) {
			start = MIN(start, load->elf_addr);
			end = MAX(end, load->elf_addr + load->size);
		}
	*vector_add(&reader->module_data) =
		(struct data_range){module->bias + start, end - MIN(start, end), module->bias};
}

static void link_unload(struct log_reader *reader, const struct log_unload *unload)
{
	uint32_t slot = id_table_get(&reader->module_slots, unload->module);
	if (slot != ID_NONE)
		reader->module_data.at[slot].size = 0;
}

static const char *link_thread(struct log_reader *reader, struct log_thread_record *thread)
{
	if (thread->time_us >= MAX_TIME_US)
		return "a thread's time is impossible";
	thread->slot = id_table_get(&reader->thread_slots, thread->id);
	if (thread->slot == ID_NONE) {
		thread->slot = (uint32_t)reader->thread_times_us.count;
		*vector_add(&reader->thread_times_us) = 0;
		id_table_set(&reader->thread_slots, thread->id, thread->slot);
	}
	reader->thread_times_us.at[thread->slot] = thread->time_us;
	return NULL;
}

/* Returns whether what the frame lies in is defined. */
static bool link_frame(const struct log_reader *reader, const struct log_frame *frame,
		       struct log_node *node)
{
	node->address = frame->address;
	if (frame->module == LOG_IN_MARK) {
		node->module_slot = LOG_MARK_NODE;
		return true;
	}
	if (frame->module == LOG_IN_FUNCTION) {
		uint32_t slot = intmap_get(&reader->function_slots, frame->address);
		node->address = pair_key(slot, frame->line);
		node->module_slot = LOG_FUNCTION_NODE;
		return slot != INTMAP_NONE;
	}
	node->module_slot = id_table_get(&reader->module_slots, frame->module);
	return !frame->module || node->module_slot != ID_NONE;
}

static const char *link_stack(struct log_reader *reader, const struct log_stack *stack)
{
	uint32_t parent = id_table_get(&reader->node_slots, stack->parent);
	if (parent == ID_NONE)
		return undefined;
	unsigned depth = reader->depths.at[parent];
	if (depth + stack->count > LOG_MAX_DEPTH)
		return "a stack is past the limit of 2,048 frames";
	if (reader->nodes.count + stack->count > LOG_MAX_NODES)
		return "a segment is past the limit of 16,777,216 nodes";
	for (uint32_t i = 0; i < stack->count; i++) {
		struct log_node node = {.parent = parent};
		if (!link_frame(reader, &stack->frames[i], &node))
			return undefined;
		parent = add_node(reader, stack->first + i, node, ++depth);
	}
	return NULL;
}

static const char *link_sample(struct log_reader *reader, struct log_sample *sample,
			       bool moves_clock)
{
	sample->thread_slot = id_table_get(&reader->thread_slots, sample->thread);
	if (sample->thread_slot == ID_NONE)
		return undefined;
	uint64_t *clock_us = &reader->thread_times_us.at[sample->thread_slot];
	uint64_t time_us = *clock_us + (uint64_t)sample->delta_us;
	if (time_us >= MAX_TIME_US)
		return "a sample's time is impossible";
	sample->time_us = time_us;
	if (moves_clock)
		*clock_us = time_us;
	sample->node_slot = id_table_get(&reader->node_slots, sample->node);
	if (sample->node_slot == ID_NONE || !reader->event_known[sample->event])
		return undefined;
	uint64_t period = sample->tick.tick_us ? 1000 : reader->periods[sample->event];
	if (__builtin_mul_overflow(sample->periods, period, &sample->weight) ||
	    sample->weight >= MAX_WEIGHT)
		return "a sample's weight is impossible";
	return NULL;
}

static const char *check_cpu_time(uint64_t time_us, uint64_t cpu_ns)
{
	return time_us < MAX_TIME_US && cpu_ns < MAX_WEIGHT ? NULL : "a CPU time is impossible";
}

static const char *link_unplaced(const struct log_reader *reader,
				 struct log_unplaced_time *unplaced)
{
	uint32_t slot = id_table_get(&reader->thread_slots, unplaced->thread);
	bool has_thread = slot != ID_NONE && unplaced->cause != LOG_UNPLACED_WATCHER &&
			  unplaced->cause != LOG_UNPLACED_THREAD_ENDS;
	unplaced->thread_slot = has_thread ? slot : LOG_NO_THREAD;
	return check_cpu_time(unplaced->time_us, unplaced->cpu_ns);
}

static const char *link_label_time(const struct log_reader *reader, struct log_label_time *time)
{
	time->thread_slot = id_table_get(&reader->thread_slots, time->thread);
	if (time->thread_slot == ID_NONE)
		return undefined;
	return time->set_ns < MAX_WEIGHT ? NULL : "a label's time is impossible";
}

static const char *link_record(struct log_reader *reader, struct log_record *record)
{
	switch (record->kind) {
	case LOG_PENDING:
		reader->passed_pending = true;
		return NULL;
	case LOG_EVENT:
		reader->event_known[record->event.id] = true;
		reader->periods[record->event.id] = record->event.period;
		return NULL;
	case LOG_MODULE:
		link_module(reader, &record->module);
		return NULL;
	case LOG_UNLOAD:
		link_unload(reader, &record->unload);
		return NULL;
	case LOG_THREAD:
		return link_thread(reader, &record->thread);
	case LOG_FUNCTION:
		record->function.slot = reader->function_count++;
		*intmap_slot(&reader->function_slots, record->function.id) = record->function.slot;
		return NULL;
	case LOG_STACK:
		return link_stack(reader, &record->stack);
	case LOG_SAMPLE:
	case LOG_HOLD:
		return link_sample(reader, &record->sample, record->kind == LOG_SAMPLE);
	case LOG_UNPLACED:
		return link_unplaced(reader, &record->unplaced);
	case LOG_LABEL_TIME:
		return link_label_time(reader, &record->label_time);
	case LOG_CLOCK:
		return check_cpu_time(record->clock.time_us, record->clock.cpu_ns);
	case LOG_FREE:
	case LOG_TOTAL:
		if (record->tally.time_us >= MAX_TIME_US)
			return "a free's time is impossible";
		return reader->event_known[record->tally.event] ? NULL : undefined;
	default:
		return NULL;
	}
}

bool log_next(struct log_reader *reader, struct log_record *record)
{
	for (struct raw_record raw; stream_next(&reader->stream, &raw);) {
		const char *fault = log_decode(&reader->decoder, &raw, record);
		if (!fault)
			fault = link_record(reader, record);
		if (!fault)
			return true;
		/* In a live log, the definition may have been finished after we passed it. */
		if (fault != undefined || !reader->passed_pending ||
		    reader->stream.file->header.state != LOG_RUNNING)
			stream_damaged(&reader->stream, raw.offset, fault);
	}
	return start_segment(reader, record);
}

void log_skip_segment(struct log_reader *reader)
{
	stream_end_segment(&reader->stream);
}

uint64_t log_segment_end_ns(const struct log_reader *reader)
{
	const struct log_stream *stream = &reader->stream;
	return stream->next_segment < stream->segment_count
		       ? stream->segments[stream->next_segment].head.start_ns
		       : UINT64_MAX;
}

const struct log_node *log_nodes(const struct log_reader *reader, size_t *count)
{
	if (count)
		*count = reader->nodes.count;
	return reader->nodes.at;
}

uint32_t log_find_variable(const struct log_reader *reader, uint64_t runtime_addr,
			   uint64_t *elf_addr)
{
	enum { MOST_SEARCHED = 4096 };
	size_t count = reader->module_data.count;
	for (size_t slot = MIN(count, MOST_SEARCHED); slot--;) {
		const struct data_range *range = &reader->module_data.at[slot];
		*elf_addr = runtime_addr - range->bias;
		if (runtime_addr - range->start < range->size)
			return (uint32_t)slot;
	}
	return LOG_NO_MODULE;
}

const char *log_damage(const struct log_reader *reader)
{
	return reader->stream.damage;
}
