#include "psym/attach/trace.h"

#include <string.h>

#include "base/util.h"
#include "capture/perf/ring.h"

/* Everything in a sample but its copy of the stack. */
enum { SAMPLE_OVERHEAD = 2048 };

/* The words of TRACE_ID_FIELDS, which start a sample and end every other record. */
enum { ID_TASK, ID_TIME, ID_EVENT, ID_STREAM, ID_WORDS };

/* The words of MMAP2 and COMM records. */
enum { MAP_START = 1, MAP_SIZE, MAP_OFFSET, MAP_INODE = 5, MAP_PATH = 8, NAME_TEXT = 1 };

/* A ring's oldest record. */
struct cursor {
	int cpu;
	struct perf_reader reader;
	struct perf_record record;
	size_t id_index;
	uint64_t time_ns;
};

static void copy_words(const struct perf_record *record, size_t index, void *to, size_t size)
{
	size_t offset = (record->body + 8 * index) & record->mask;
	size_t first = MIN(size, record->mask + 1 - offset);
	memcpy(to, record->bytes + offset, first);
	memcpy((char *)to + first, record->bytes, size - first);
}

/* Returns whether there is a record up to until_ns. */
static bool advance(struct cursor *cursor, uint64_t until_ns)
{
	struct perf_record *record = &cursor->record;
	perf_reader_release(&cursor->reader);
	if (!perf_reader_next(&cursor->reader, record))
		return false;
	cursor->id_index = record->header.type == PERF_RECORD_SAMPLE
				   ? 0
				   : record->header.size / 8 - 1 - ID_WORDS;
	cursor->time_ns = perf_record_word(record, cursor->id_index + ID_TIME);
	return cursor->time_ns <= until_ns;
}

static void set_task(struct trace *trace, uint64_t word)
{
	trace->pid = (pid_t)word;
	trace->tid = (pid_t)(word >> 32);
}

/* In the ring, each sample has room for the largest copy of a stack. */
static size_t decode_sample(const struct perf_record *record, struct trace *trace)
{
	struct perf_sample sample;
	if (!perf_decode_sample(record, TRACE_SAMPLE_FIELDS, &sample))
		return 0;
	trace->sample.has_registers = sample.has_registers;
	trace->sample.is_32_bit = sample.is_32_bit;
	if (sample.has_registers)
		trace->sample.registers = sample.registers;
	size_t count = trace->sample.chain_count = sample.callchain_count;
	size_t size = trace->sample.stack_size = sample.stack_size / 8 * 8;
	trace->sample.is_stack_cut = size == perf_record_word(record, sample.stack_index - 1);
	copy_words(record, sample.callchain_index, trace->data, 8 * count);
	copy_words(record, sample.stack_index, trace->data + count, size);
	return 8 * count + size;
}

static size_t decode_mapping(const struct cursor *cursor, struct trace *trace)
{
	const struct perf_record *record = &cursor->record;
	trace->mapping.start = perf_record_word(record, MAP_START);
	trace->mapping.size = perf_record_word(record, MAP_SIZE);
	trace->mapping.file_offset = perf_record_word(record, MAP_OFFSET);
	trace->mapping.inode = perf_record_word(record, MAP_INODE);
	size_t size = 8 * (cursor->id_index - MAP_PATH);
	copy_words(record, MAP_PATH, trace->data, size);
	return size;
}

/* The record's id names the thread that wrote it, which for a fork is the parent. */
static void decode_task(const struct perf_record *record, struct trace *trace)
{
	uint64_t pids = perf_record_word(record, 0), tids = perf_record_word(record, 1);
	trace->pid = (pid_t)pids;
	trace->tid = (pid_t)tids;
	trace->parent.pid = (pid_t)(pids >> 32);
	trace->parent.tid = (pid_t)(tids >> 32);
}

static void decode_name(const struct cursor *cursor, struct trace *trace)
{
	set_task(trace, perf_record_word(&cursor->record, 0));
	copy_words(&cursor->record, NAME_TEXT, trace->name,
		   MIN(8 * (cursor->id_index - NAME_TEXT), sizeof trace->name - 1));
}

static void append(const struct cursor *cursor, struct trace_batch *batch)
{
	const struct perf_record *record = &cursor->record;
	size_t most = batch->size + sizeof(struct trace) + record->header.size;
	if (most > batch->capacity)
		batch->bytes = xrealloc(batch->bytes, batch->capacity = 2 * most, 1);
	struct trace *trace = memset(batch->bytes + batch->size, 0, sizeof *trace);
	trace->size = sizeof *trace;
	set_task(trace, perf_record_word(record, cursor->id_index + ID_TASK));
	trace->cpu = cursor->cpu;
	trace->time_ns = cursor->time_ns;
	trace->event = perf_record_word(record, cursor->id_index + ID_EVENT);
	trace->stream = perf_record_word(record, cursor->id_index + ID_STREAM);
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		trace->kind = TRACE_SAMPLE;
		trace->sample.is_in_kernel =
			(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			PERF_RECORD_MISC_KERNEL;
		trace->size += decode_sample(record, trace);
		break;
	case PERF_RECORD_MMAP2:
		trace->kind = TRACE_MAPPING;
		trace->size += decode_mapping(cursor, trace);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		trace->kind = record->header.type == PERF_RECORD_FORK ? TRACE_FORK : TRACE_EXIT;
		decode_task(record, trace);
		break;
	case PERF_RECORD_COMM:
		trace->kind =
			record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? TRACE_EXEC : TRACE_NAME;
		decode_name(cursor, trace);
		break;
	case PERF_RECORD_SWITCH:
		trace->kind = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT ? TRACE_SWITCH_OUT
										: TRACE_SWITCH_IN;
		break;
	case PERF_RECORD_LOST:
		trace->kind = TRACE_LOST;
		trace->lost_count = perf_decode_lost(record);
		break;
	case PERF_RECORD_THROTTLE:
		trace->kind = TRACE_THROTTLE;
		break;
	case PERF_RECORD_UNTHROTTLE:
		trace->kind = TRACE_UNTHROTTLE;
		break;
	default:
		return;
	}
	batch->size += trace->size;
}

void trace_drain(const struct ring_set *set, const struct perf_event_attr *attr, uint64_t until_ns,
		 struct trace_batch *batch)
{
	AUTO_FREE struct cursor *cursors = xcalloc(set->rings.count + 1, sizeof *cursors);
	size_t count = 0, largest = attr->sample_stack_user + SAMPLE_OVERHEAD;
	for (size_t i = 0; i < set->rings.count; i++) {
		const struct ring *ring = &set->rings.at[i];
		struct cursor *cursor = &cursors[count];
		cursor->cpu = ring->cpu;
		perf_reader_start(&cursor->reader, ring->page, ring->size);
		batch->has_gaps |= cursor->reader.head - cursor->reader.tail + largest > ring->size;
		count += advance(cursor, until_ns);
	}
	while (count) {
		struct cursor *oldest = cursors;
		for (size_t i = 1; i < count; i++)
			if (cursors[i].time_ns < oldest->time_ns)
				oldest = &cursors[i];
		append(oldest, batch);
		if (!advance(oldest, until_ns))
			*oldest = cursors[--count];
	}
}

struct call_chain trace_chain(const struct trace *trace, uint64_t context)
{
	const uint64_t *at = trace->data, *end = at + trace->sample.chain_count;
	while (at < end && *at++ != context)
		continue;
	struct call_chain chain = {.addresses = at};
	while (at + chain.count < end && at[chain.count] < (uint64_t)PERF_CONTEXT_MAX)
		chain.count++;
	return chain;
}
