#include "capture/writer/writer.h"

#include <string.h>

#include "abi/varint.h"
#include "base/libunwind_copy.h"
#include "base/sys.h"
#include "capture/cap/cap.h"
#include "capture/names/jit_maps.h"
#include "capture/names/save_names.h"
#include "capture/writer/log_file.h"
#include "capture/writer/stack_table.h"

void writer_start(struct log_writer *writer, struct target *target, const struct settings *settings,
		  const char *folder, uint16_t flags)
{
	/* A fork may have caught another thread moving the table. */
	if (lock_reset(&writer->lock))
		writer->stacks = (struct stack_table){0};
	lock_reset(&writer->names.lock);
	writer->epoch++;
	writer->target = target;
	writer->settings = settings;
	writer->folder = folder;
	writer->lost_while_busy = 0;
	writer->title[0] = 0;
	writer->file = (struct mapped_log){0};
	writer->segment = (struct segment_cursor){0};
	writer->cap = (struct cap_state){0};
	writer->jit = (struct jit_copies){.is_wanted = writer->jit.is_wanted};
	header_reset(writer, flags);
	jit_maps_start(writer);
	save_names_after_fork(writer);
}

static void count_lost(struct log_writer *writer, enum log_loss cause, uint64_t count)
{
	writer->header.lost[cause] += count;
	writer->header.lost[LOG_LOST_BUSY] += atomic_exchange(&writer->lost_while_busy, 0);
	header_publish(writer);
}

static bool write_sample(struct log_writer *writer, enum log_kind kind,
			 struct writer_thread *thread, const struct sample *sample,
			 const struct stack *stack)
{
	struct record record;
	uint64_t time_us = writer_time_us(writer, sample->time_ns);
	uint32_t node;
	if (writer_open(writer) < 0 || !define_process(writer) ||
	    !define_thread(writer, thread, time_us) || !stack_table_intern(writer, stack, &node))
		return false;
	record_start(&record);
	record_number(&record, thread->id);
	record_number(&record, zigzag(time_us - thread->time_us));
	record_number(&record, node);
	record_number(&record, sample->event->id << 3 | stack->is_inferred * LOG_INFERRED |
				       sample->activity);
	record_number(&record, sample->weight);
	if (sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED)
		record_number(&record, sample->cause);
	for (size_t i = 0; i < sample->value_count; i++)
		record_number(&record, sample->values[i]);
	if (sample->futex)
		record_number(&record, sample->futex);
	if (!writer_append(writer, kind, &record))
		return false;
	if (kind == LOG_SAMPLE)
		thread->time_us = time_us;
	return true;
}

static bool write_or_rotate(struct log_writer *writer, enum log_kind kind,
			    struct writer_thread *thread, const struct sample *sample,
			    const struct stack *stack)
{
	return write_sample(writer, kind, thread, sample, stack) ||
	       (writer_rotate(writer) && write_sample(writer, kind, thread, sample, stack));
}

/* A runtime whose frames we read leaves none of its generated code unnamed. */
static bool needs_jit_map(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (frame_kind(stack->frames[i]) == FRAME_GENERATED)
			return true;
	return false;
}

bool writer_sample(struct log_writer *writer, struct writer_thread *thread,
		   const struct sample *sample, const struct stack *stack)
{
	if (!writer_lock(writer)) {
		writer->lost_while_busy++;
		return false;
	}
	if (libunwind_is_missing())
		writer->header.unwinder = LOG_UNWIND_NO_LIBUNWIND;
	bool written = write_or_rotate(writer, LOG_SAMPLE, thread, sample, stack);
	if (!written || writer->lost_while_busy)
		count_lost(writer, writer->segment.failure, !written);
	writer_unlock(writer);
	if (stack->has_generated_code && !writer->jit.is_wanted && needs_jit_map(stack))
		writer->jit.is_wanted = true;
	return written;
}

void writer_hold(struct log_writer *writer, struct writer_thread *thread, const struct sample *hold,
		 const struct stack *stack)
{
	if (!writer_lock(writer))
		return;
	write_or_rotate(writer, LOG_HOLD, thread, hold, stack);
	writer_unlock(writer);
}

void writer_title(struct log_writer *writer, const char *title)
{
	if (!writer_lock(writer))
		return;
	if (strcmp(writer->title, title) != 0) {
		memcpy(writer->title, title, strlen(title) + 1);
		writer->title_epoch = 0;
	}
	if (writer_is_open(writer))
		define_process(writer);
	writer_unlock(writer);
}

static bool write_numbers(struct log_writer *writer, enum log_kind kind, const uint64_t *numbers,
			  size_t count)
{
	struct record record;
	record_start(&record);
	for (size_t i = 0; i < count; i++)
		record_number(&record, numbers[i]);
	return writer_open(writer) == 0 && define_process(writer) &&
	       writer_append(writer, kind, &record);
}

bool writer_numbers(struct log_writer *writer, enum log_kind kind, const uint64_t *numbers,
		    size_t count)
{
	if (!writer_lock(writer))
		return false;
	bool written = write_numbers(writer, kind, numbers, count) ||
		       (writer_rotate(writer) && write_numbers(writer, kind, numbers, count));
	writer_unlock(writer);
	return written;
}

static bool write_unplaced(struct log_writer *writer, struct writer_thread *thread,
			   uint64_t time_us, enum log_unplaced cause, uint64_t cpu_ns)
{
	struct record record;
	record_start(&record);
	record_number(&record, thread ? thread->id : 0);
	record_number(&record, time_us);
	record_number(&record, cause);
	record_number(&record, cpu_ns);
	return writer_open(writer) == 0 && define_process(writer) &&
	       (!thread || define_thread(writer, thread, time_us)) &&
	       writer_append(writer, LOG_UNPLACED, &record);
}

void writer_unplaced(struct log_writer *writer, struct writer_thread *thread, uint64_t time_ns,
		     enum log_unplaced cause, uint64_t cpu_ns)
{
	if (!writer_lock(writer))
		return;
	if (!write_unplaced(writer, thread, writer_time_us(writer, time_ns), cause, cpu_ns) &&
	    writer_rotate(writer))
		write_unplaced(writer, thread, writer_time_us(writer, time_ns), cause, cpu_ns);
	writer_unlock(writer);
}

void writer_unload(struct log_writer *writer, const struct module *module)
{
	if (!writer_lock(writer))
		return;
	if (module->log_epoch == writer->epoch)
		write_numbers(
			writer, LOG_UNLOAD,
			(uint64_t[]){module->id, writer_time_us(writer, clock_ns(CLOCK_MONOTONIC))},
			2);
	writer_unlock(writer);
}

void writer_lost(struct log_writer *writer, enum log_loss cause, uint64_t count)
{
	if (!writer_lock(writer)) {
		writer->lost_while_busy += count;
		return;
	}
	count_lost(writer, cause, count);
	writer_unlock(writer);
}

bool writer_save_files(struct log_writer *writer, uint64_t now_ns)
{
	bool saved = save_wanted_names(writer);
	saved |= jit_maps_poll(writer, now_ns);
	return cap_make_room(writer) || saved;
}

void writer_flush_files(struct log_writer *writer)
{
	save_wanted_names(writer);
	jit_maps_flush(writer);
	cap_make_room(writer);
}

void writer_close(struct log_writer *writer)
{
	writer_flush_files(writer);
	writer_trim(writer);
	log_file_unmap(writer);
	stack_table_free(&writer->stacks);
	writer->segment = (struct segment_cursor){0};
}
