#include "capture/writer/record.h"

#include "abi/varint.h"
#include "base/sys.h"
#include "capture/names/jit_maps.h"
#include "capture/names/save_names.h"
#include "capture/unwind/cfi.h"
#include "capture/writer/log.h"
#include "capture/writer/stack_table.h"

/* Losses that the header has yet to show, for want of the lock. */
static _Atomic uint64_t lost_while_busy;

static void count_lost(enum log_loss cause, uint64_t count)
{
	log_header.lost[cause] += count;
	log_header.lost[LOG_LOST_BUSY] += atomic_exchange(&lost_while_busy, 0);
	log_publish_header();
}

static bool write_sample(struct log_thread *thread, const struct sample *sample,
			 const struct stack *stack)
{
	struct record record;
	uint64_t time_us = log_time_us(sample->time_ns);
	uint32_t node;
	if (log_open() < 0 || !define_process() || !define_thread(thread, time_us) ||
	    !stack_table_intern(stack, &node))
		return false;
	record_start(&record);
	record_number(&record, thread->id);
	record_number(&record, zigzag(time_us - thread->time_us));
	record_number(&record, node);
	record_number(&record, sample->event->id << 3 | sample->activity);
	record_number(&record, sample->weight);
	if (sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED)
		record_number(&record, sample->cause);
	for (size_t i = 0; i < sample->value_count; i++)
		record_number(&record, sample->values[i]);
	if (!log_append(LOG_SAMPLE, &record))
		return false;
	thread->time_us = time_us;
	return true;
}

bool record_sample(struct log_thread *thread, const struct sample *sample,
		   const struct stack *stack)
{
	if (!log_lock()) {
		lost_while_busy++;
		return false;
	}
	if (cfi_is_missing())
		log_header.unwinder = LOG_UNWIND_NO_LIBUNWIND;
	bool written = write_sample(thread, sample, stack) ||
		       (log_rotate() && write_sample(thread, sample, stack));
	if (!written || lost_while_busy)
		count_lost(log_failure(), !written);
	log_unlock();
	if (stack->has_generated_code)
		jit_maps_wanted();
	return written;
}

static bool write_pair(enum log_kind kind, uint64_t first, uint64_t second)
{
	struct record record;
	record_start(&record);
	record_number(&record, first);
	record_number(&record, second);
	return log_open() == 0 && define_process() && log_append(kind, &record);
}

bool record_pair(enum log_kind kind, uint64_t first, uint64_t second)
{
	if (!log_lock())
		return false;
	bool written = write_pair(kind, first, second) ||
		       (log_rotate() && write_pair(kind, first, second));
	log_unlock();
	return written;
}

static bool write_unplaced(struct log_thread *thread, uint64_t time_us, enum log_unplaced cause,
			   uint64_t cpu_ns)
{
	struct record record;
	record_start(&record);
	record_number(&record, thread ? thread->id : 0);
	record_number(&record, time_us);
	record_number(&record, cause);
	record_number(&record, cpu_ns);
	return log_open() == 0 && define_process() && (!thread || define_thread(thread, time_us)) &&
	       log_append(LOG_UNPLACED, &record);
}

void record_unplaced(struct log_thread *thread, uint64_t time_ns, enum log_unplaced cause,
		     uint64_t cpu_ns)
{
	if (!log_lock())
		return;
	if (!write_unplaced(thread, log_time_us(time_ns), cause, cpu_ns) && log_rotate())
		write_unplaced(thread, log_time_us(time_ns), cause, cpu_ns);
	log_unlock();
}

void record_unload(const struct module *module)
{
	if (!log_lock())
		return;
	if (module->log_epoch == log_epoch())
		write_pair(LOG_UNLOAD, module->id, log_time_us(clock_ns(CLOCK_MONOTONIC)));
	log_unlock();
}

void record_lost(enum log_loss cause, uint64_t count)
{
	if (!log_lock()) {
		lost_while_busy += count;
		return;
	}
	count_lost(cause, count);
	log_unlock();
}

bool record_chores(uint64_t now_ns)
{
	bool saved = save_names_now();
	return jit_maps_poll(now_ns) || saved;
}

void record_after_fork(void)
{
	lost_while_busy = 0;
	modules_after_fork();
	cfi_after_fork();
	save_names_after_fork();
	jit_maps_after_fork();
}
