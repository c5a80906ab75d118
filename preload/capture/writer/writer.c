#include "capture/writer/writer.h"

#include <string.h>

#include "base/libunwind_copy.h"
#include "base/sys.h"
#include "capture/cap/cap.h"
#include "capture/names/jit_maps.h"
#include "capture/names/save_names.h"
#include "capture/writer/backlog.h"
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
	memset((void *)writer->new_losses, 0, sizeof writer->new_losses);
	writer->backlog = (struct backlog){writer->backlog.bytes, .drains = writer->backlog.drains};
	writer->title[0] = 0;
	writer->file = (struct mapped_log){0};
	writer->segment = (struct segment_cursor){0};
	writer->cap = (struct cap_state){0};
	writer->jit = (struct jit_copies){.is_wanted = writer->jit.is_wanted};
	header_reset(writer, flags);
	jit_maps_start(writer);
	save_names_after_fork(writer);
}

static void note_loss(struct log_writer *writer, enum log_loss cause, uint64_t count)
{
	writer->new_losses[cause] += count;
	writer->has_new_losses = true;
}

static bool write_or_count(struct log_writer *writer, const struct entry *entry)
{
	if (entry->frames && libunwind_is_missing())
		writer->header.unwinder = LOG_UNWIND_NO_LIBUNWIND;
	bool written = entry_write(writer, entry);
	if (!written && entry->kind == LOG_SAMPLE)
		note_loss(writer, writer->segment.failure, 1);
	return written;
}

/* Writes what others have left for the lock's holder, and unlocks. */
static void catch_up(struct log_writer *writer)
{
	backlog_drain(writer, write_or_count);
	if (writer->has_new_losses && atomic_exchange(&writer->has_new_losses, false)) {
		for (size_t i = 0; i < LOG_LOSS_CAUSES; i++)
			writer->header.lost[i] += atomic_exchange(&writer->new_losses[i], 0);
		header_publish(writer);
	}
	writer_unlock(writer);
}

static bool submit(struct log_writer *writer, const struct entry *entry)
{
	bool locked = lock_wait_ms(&writer->lock, writer->backlog.end ? 0 : 1);
	if (!locked && backlog_add(&writer->backlog, entry))
		return true;
	if (!locked && !writer_lock(writer)) {
		note_loss(writer, LOG_LOST_BUSY, entry->kind == LOG_SAMPLE);
		return false;
	}
	backlog_drain(writer, write_or_count);
	bool written = write_or_count(writer, entry);
	catch_up(writer);
	return written;
}

static bool submit_stack(struct log_writer *writer, enum log_kind kind,
			 struct writer_thread *thread, const struct sample *sample,
			 const struct stack *stack)
{
	return submit(writer, &(struct entry){kind, thread, *sample, stack->frames, stack->depth,
					      stack->complete, stack->is_inferred});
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
	bool written = submit_stack(writer, LOG_SAMPLE, thread, sample, stack);
	if (stack->has_generated_code && !writer->jit.is_wanted && needs_jit_map(stack))
		writer->jit.is_wanted = true;
	return written;
}

void writer_hold(struct log_writer *writer, struct writer_thread *thread, const struct sample *hold,
		 const struct stack *stack)
{
	submit_stack(writer, LOG_HOLD, thread, hold, stack);
}

void writer_title(struct log_writer *writer, const char *title)
{
	if (!lock_wait_ms(&writer->lock, 1))
		return;
	if (strcmp(writer->title, title) != 0) {
		memcpy(writer->title, title, strlen(title) + 1);
		writer->title_epoch = 0;
	}
	if (writer_is_open(writer))
		define_process(writer);
	writer_unlock(writer);
}

bool writer_numbers(struct log_writer *writer, enum log_kind kind, const uint64_t *numbers,
		    size_t count)
{
	struct sample body = {.values = numbers, .value_count = count};
	return submit(writer, &(struct entry){kind, .sample = body});
}

void writer_unplaced(struct log_writer *writer, struct writer_thread *thread, uint64_t time_ns,
		     enum log_unplaced cause, uint64_t cpu_ns)
{
	uint64_t numbers[] = {thread ? thread->id : 0, writer_time_us(writer, time_ns), cause,
			      cpu_ns};
	struct sample body = {
		.time_ns = time_ns, .values = numbers, .value_count = COUNT_OF(numbers)};
	submit(writer, &(struct entry){LOG_UNPLACED, thread, .sample = body});
}

void writer_label_time(struct log_writer *writer, struct writer_thread *thread, uint64_t time_ns,
		       uint64_t set_ns)
{
	uint64_t numbers[] = {thread->id, set_ns};
	struct sample body = {
		.time_ns = time_ns, .values = numbers, .value_count = COUNT_OF(numbers)};
	submit(writer, &(struct entry){LOG_LABEL_TIME, thread, .sample = body});
}

void writer_unload(struct log_writer *writer, const struct module *module)
{
	if (module->log_epoch == writer->epoch)
		writer_pair(writer, LOG_UNLOAD, module->id,
			    writer_time_us(writer, clock_ns(CLOCK_MONOTONIC)));
}

void writer_lost(struct log_writer *writer, enum log_loss cause, uint64_t count)
{
	note_loss(writer, cause, count);
	if (lock_try(&writer->lock))
		catch_up(writer);
}

bool writer_save_files(struct log_writer *writer, uint64_t now_ns)
{
	/* The disk may be what holds the log up. */
	if (writer->backlog.end)
		return false;
	bool saved = save_wanted_names(writer);
	saved |= jit_maps_poll(writer, now_ns);
	return cap_make_room(writer) || saved;
}

void writer_flush_files(struct log_writer *writer)
{
	log_file_await_disk(writer);
	if (lock_wait(&writer->lock))
		catch_up(writer);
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
