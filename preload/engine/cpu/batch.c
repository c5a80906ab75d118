#include "engine/cpu/batch.h"

#include "base/sys.h"
#include "engine/threads.h"
#include "self/objects.h"
#include "self/process.h"
#include "self/record.h"

enum {
	FIRST_STREAK = 128,
	LEAST_COPY = 2 << 10,
	MOST_COPY = 16 << 10, /* beyond this, copying costs more than a signal */
	RECORD_OVERHEAD = 320,
	TICKS_IN_RING = 6, /* a thread that runs in short bursts can miss a few */
	MOST_RING_BYTES = 512 << 10,
	MOST_PROCESS_BYTES = 2 << 20,
};

static atomic_size_t reserved_bytes;

static uint64_t copy_size_for(uint64_t extent)
{
	return round_up(extent + extent / 2 + LEAST_COPY, 256);
}

void batch_observe(struct batch_history *history, const struct stack *stack, uint64_t per_tick)
{
	bool is_regular = ++history->since_tick <= per_tick * TICKS_IN_RING / 2;
	if (is_regular && !stack->has_generated_code && !stack->has_interpreter &&
	    stack->extent < MOST_COPY && copy_size_for(stack->extent) <= MOST_COPY) {
		history->streak++;
		history->extent = MAX(history->extent, stack->extent);
	} else {
		history->streak = 0;
	}
}

bool batch_plan(struct batch_history *history, uint64_t per_tick, struct perf_request *request)
{
	history->since_tick = 0;
	if (process.settings.delivery == DELIVERY_SIGNAL ||
	    history->streak < (uint64_t)FIRST_STREAK << 2 * MIN(history->failures, 8))
		return false;
	history->streak = 0;
	uint64_t copy_size = copy_size_for(history->extent);
	size_t ring_size = process.page_size;
	while (ring_size < TICKS_IN_RING * per_tick * (copy_size + RECORD_OVERHEAD))
		ring_size *= 2;
	if (ring_size > MOST_RING_BYTES)
		return false;
	if (atomic_fetch_add(&reserved_bytes, ring_size) + ring_size > MOST_PROCESS_BYTES) {
		batch_release(ring_size);
		return false;
	}
	struct perf_event_attr *attr = &request->attr;
	request->ring_size = ring_size;
	request->signals = false;
	attr->sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = arch.perf_register_mask;
	attr->sample_stack_user = copy_size;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	/* Nobody waits for the ring, and each wake-up costs an interrupt. */
	attr->watermark = 1;
	attr->wakeup_watermark = ring_size;
	return true;
}

void batch_release(size_t ring_size)
{
	reserved_bytes -= ring_size;
}

/* The way into and out of our handler, on an alternate stack, is not the host's time. */
static bool is_in_delivery(struct thread *thread, const struct registers *registers)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	uint64_t start = (uint64_t)__ehdr_start;
	return registers->pc - start < (uint64_t)_DYNAMIC - start ||
	       registers->sp - (uint64_t)thread_signal_stack(thread).ss_sp < SIGNAL_STACK_BYTES;
}

/* Returns whether the copy held all that was needed. */
static bool charge_sample(struct thread *thread, uint64_t at)
{
	const struct perf_mapping *perf = &thread->cpu.perf;
	uint64_t time_ns = perf_word(perf, at);
	if (perf_word(perf, at += 8) != PERF_SAMPLE_REGS_ABI_64)
		return true;
	struct registers registers;
	at = perf_read_registers(perf, at, &registers);
	uint64_t room = perf_word(perf, at += 8), copy_at = at + 8;
	uint64_t copied = room ? perf_word(perf, copy_at + room) : 0;

	struct stack_memory memory;
	if (thread_works_at(thread, registers.sp))
		return true;
	stack_memory_in_ring(&memory, &own_target, thread->bounds.top, registers.sp,
			     MIN(copied, room), perf_ring(perf), perf->ring_size, copy_at);
	unwind_stack(&registers, &memory, time_ns, &thread->stack);
	bool is_whole = thread->stack.complete || !memory.missed;
	if (!is_whole && is_in_delivery(thread, &registers))
		return true;
	runtimes_merge(&own_target, &(struct runtime_thread){0}, &thread->stack);
	cpu_charge_period(thread, time_ns);
	return is_whole && !thread->stack.has_generated_code && !thread->stack.has_interpreter;
}

bool batch_drain(struct thread *thread)
{
	const struct perf_mapping *perf = &thread->cpu.perf;
	if (!perf->ring_size)
		return true;
	uint64_t head = __atomic_load_n(&perf->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = perf->page->data_tail;
	bool went_well = head - tail <= perf->ring_size * 3 / 4;
	while (tail < head) {
		union {
			uint64_t word;
			struct perf_event_header header;
		} first = {perf_word(perf, tail)};
		if (first.header.type == PERF_RECORD_SAMPLE)
			went_well &= charge_sample(thread, tail + 8);
		if (first.header.type == PERF_RECORD_LOST)
			record_lost(LOG_LOST_KERNEL, perf_word(perf, tail + 16));
		tail += MAX(first.header.size, 8);
	}
	__atomic_store_n(&perf->page->data_tail, tail, __ATOMIC_RELEASE);
	thread->cpu.history.failures += !went_well;
	return went_well;
}

void batch_after_fork(void)
{
	reserved_bytes = 0;
}
