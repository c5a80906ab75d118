#include "capture/writer/entry.h"

#include "abi/varint.h"
#include "capture/writer/log.h"
#include "capture/writer/stack_table.h"

static bool start_sample(struct log_writer *writer, const struct entry *entry, uint64_t time_us,
			 struct record *record)
{
	const struct sample *sample = &entry->sample;
	uint32_t node = entry->is_complete ? LOG_NODE_ROOT : LOG_NODE_TRUNCATED;
	if (!stack_table_intern(writer, entry->frames, entry->depth, &node))
		return false;
	record_number(record, entry->thread->id);
	record_number(record, zigzag(time_us - entry->thread->time_us));
	record_number(record, node);
	record_number(record, sample->event->id << 3 | entry->is_inferred * LOG_INFERRED |
				      sample->activity);
	record_number(record, sample->weight);
	if (sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED)
		record_number(record, sample->cause);
	return true;
}

static void add_evidence(struct record *record, const struct tick_evidence *tick)
{
	record_number(record, tick->tick_us);
	record_number(record, 2 * (uint64_t)tick->met + tick->is_system_only);
	record_number(record, tick->elapsed);
	record_number(record, tick->sleeps);
	record_number(record, tick->preemptions);
}

static bool write_in_segment(struct log_writer *writer, const struct entry *entry)
{
	const struct sample *sample = &entry->sample;
	uint64_t time_us = writer_time_us(writer, sample->time_ns);
	struct record record;
	record_start(&record);
	if (writer_open(writer) < 0 || !define_process(writer))
		return false;
	if (entry->thread && (!define_thread(writer, entry->thread, time_us) ||
			      (entry->frames && !start_sample(writer, entry, time_us, &record))))
		return false;
	for (size_t i = 0; i < sample->value_count; i++)
		record_number(&record, sample->values[i]);
	if (sample->futex || sample->tick.tick_us)
		record_number(&record, sample->futex);
	if (sample->tick.tick_us)
		add_evidence(&record, &sample->tick);
	if (!writer_append(writer, entry->kind, &record))
		return false;
	if (entry->thread && entry->kind == LOG_SAMPLE)
		entry->thread->time_us = time_us;
	return true;
}

bool entry_write(struct log_writer *writer, const struct entry *entry)
{
	return write_in_segment(writer, entry) ||
	       (writer_rotate(writer) && write_in_segment(writer, entry));
}
