#include "capture/perf/ring.h"

#include "base/util.h"

void perf_reader_start(struct perf_reader *reader, struct perf_event_mmap_page *page,
		       uint64_t ring_size)
{
	*reader = (struct perf_reader){page, ring_size, page->data_tail,
				       __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)};
}

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record)
{
	if (reader->tail >= reader->head)
		return false;
	record->bytes = (const uint8_t *)reader->page + reader->page->data_offset;
	record->mask = reader->size - 1;
	record->body = reader->tail + sizeof record->header;
	record->header =
		*(const struct perf_event_header *)(record->bytes + (reader->tail & record->mask));
	record->header.size = MAX(record->header.size, sizeof record->header);
	reader->tail += record->header.size;
	return true;
}

void perf_reader_release(const struct perf_reader *reader)
{
	__atomic_store_n(&reader->page->data_tail, reader->tail, __ATOMIC_RELEASE);
}

struct perf_record perf_record_at(const struct perf_event_header *header)
{
	return (struct perf_record){*header, (const uint8_t *)header, UINT64_MAX, sizeof *header};
}

struct fields {
	const struct perf_record *record;
	size_t next, count; /* in words; next passes count if the record is too short */
};

static uint64_t take(struct fields *fields, bool is_present)
{
	if (!is_present || fields->next++ >= fields->count)
		return 0;
	return perf_record_word(fields->record, fields->next - 1);
}

/* Returns the index of the first. */
static size_t skip(struct fields *fields, uint64_t words)
{
	size_t first = fields->next;
	fields->next += MIN(words, fields->count + 1);
	return first;
}

static void take_registers(struct fields *fields, struct registers *registers)
{
	uint64_t values[MAX_REGISTERS + 1];
	for (uint64_t mask = arch.perf_register_mask, *value = values; mask; mask &= mask - 1)
		*value++ = take(fields, true);
	arch_registers_from_perf(registers, values);
}

bool perf_decode_sample(const struct perf_record *record, uint64_t sample_type,
			struct perf_sample *sample)
{
	struct fields fields = {record, 0, MAX(record->header.size / 8, 1) - 1};
	sample->ip = take(&fields, sample_type & PERF_SAMPLE_IP);
	uint64_t ids = take(&fields, sample_type & PERF_SAMPLE_TID);
	sample->pid = ids;
	sample->tid = ids >> 32;
	sample->time_ns = take(&fields, sample_type & PERF_SAMPLE_TIME);
	sample->addr = take(&fields, sample_type & PERF_SAMPLE_ADDR);
	sample->id = take(&fields, sample_type & PERF_SAMPLE_ID);
	take(&fields, sample_type & PERF_SAMPLE_STREAM_ID);
	sample->period = take(&fields, sample_type & PERF_SAMPLE_PERIOD);
	sample->callchain_count = take(&fields, sample_type & PERF_SAMPLE_CALLCHAIN);
	sample->callchain_index = skip(&fields, sample->callchain_count);
	uint64_t abi = take(&fields, sample_type & PERF_SAMPLE_REGS_USER);
	sample->has_registers = abi == PERF_SAMPLE_REGS_ABI_64;
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		take_registers(&fields, &sample->registers);
	uint64_t room = take(&fields, sample_type & PERF_SAMPLE_STACK_USER);
	sample->stack_index = skip(&fields, room / 8);
	uint64_t copied = take(&fields, room);
	sample->stack_size = MIN(copied, room);
	return fields.next <= fields.count;
}

void perf_sample_memory(const struct perf_record *record, const struct perf_sample *sample,
			struct target *target, uint64_t top, struct stack_memory *memory)
{
	stack_memory_in_ring(memory, target, top, sample->registers.sp, sample->stack_size,
			     record->bytes, record->mask + 1,
			     record->body + 8 * sample->stack_index);
}
