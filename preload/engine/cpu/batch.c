#include "engine/cpu/batch.h"

#include "self/process.h"

enum {
	FIRST_STREAK = 32,
	LEAST_COPY = 2 << 10,
	MOST_COPY = 16 << 10, /* beyond this, copying costs more than a signal */
	RECORD_OVERHEAD = 320,
	/* SIGKILL takes what is in the ring with it. */
	LONGEST_BATCH_NS = 32 * NS_PER_MS,
	LEAST_BATCH = 3,
	/* An alarm that falls into a system call does not ring. */
	BATCHES_IN_RING = 4,
	MOST_RING_BYTES = 256 << 10,
	MOST_PROCESS_BYTES = 2 << 20,
};

static atomic_size_t reserved_bytes;

static uint64_t copy_size_for(uint64_t extent)
{
	return round_up(extent + extent / 2 + LEAST_COPY, 256);
}

void batch_observe(struct batch_history *history, const struct stack *stack)
{
	if (!stack->has_generated_code && !stack->has_interpreter && stack->extent < MOST_COPY &&
	    copy_size_for(stack->extent) <= MOST_COPY) {
		history->streak++;
		history->extent = MAX(history->extent, stack->extent);
	} else {
		history->streak = 0;
	}
}

bool batch_is_earned(const struct batch_history *history)
{
	return process.settings.delivery != DELIVERY_SIGNAL &&
	       process_period_ns() * LEAST_BATCH <= LONGEST_BATCH_NS &&
	       history->streak >= (uint64_t)FIRST_STREAK << 2 * MIN(history->failures, 8);
}

void batch_note_failure(struct batch_history *history)
{
	history->streak = 0;
	history->failures++;
}

bool batch_plan(const struct batch_history *history, struct perf_request *samples,
		struct perf_event_attr *alarm)
{
	struct perf_event_attr *attr = &samples->attr;
	uint64_t copy_size = copy_size_for(history->extent);
	uint64_t bytes_per_sample = BATCHES_IN_RING * (copy_size + RECORD_OVERHEAD);
	uint64_t count =
		MIN(LONGEST_BATCH_NS / attr->sample_period, MOST_RING_BYTES / bytes_per_sample);
	size_t ring_size = process.page_size;
	while (ring_size < count * bytes_per_sample)
		ring_size *= 2;
	if (atomic_fetch_add(&reserved_bytes, ring_size) + ring_size > MOST_PROCESS_BYTES) {
		batch_release(ring_size);
		return false;
	}
	samples->ring_size = ring_size;
	samples->signals = false;
	attr->sample_type |= PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = copy_size;
	/* Nobody waits for the ring, and each wake-up costs an interrupt. */
	attr->watermark = 1;
	attr->wakeup_watermark = ring_size;
	alarm->sample_period = count * attr->sample_period;
	return true;
}

void batch_release(size_t ring_size)
{
	reserved_bytes -= ring_size;
}

void batch_after_fork(void)
{
	reserved_bytes = 0;
}
