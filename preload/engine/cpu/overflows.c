#include "engine/cpu/overflows.h"

#include "capture/perf/ring.h"
#include "capture/runtimes/runtimes.h"
#include "engine/cpu/batch.h"
#include "engine/cpu/debt.h"
#include "self/own_code.h"
#include "self/process.h"
#include "self/record.h"

/* The signal may follow its overflow by a few instructions. */
enum { LONGEST_SKID_NS = 50000, MOST_THROTTLES = 4 };

/* Whether the overflow fell into our handler, or the way into and out of it. */
static bool is_ours(struct thread *thread, const struct registers *registers)
{
	return thread_works_at(thread, registers->sp) ||
	       (registers->sp - (uint64_t)thread_signal_stack(thread).ss_sp < SIGNAL_STACK_BYTES &&
		is_own_code(registers->pc));
}

static void charge_copy(struct cpu_sampler *cpu, const struct perf_record *record,
			const struct perf_sample *sample)
{
	struct stack *stack = &cpu->thread->stack;
	struct stack_memory memory;
	perf_sample_memory(record, sample, &own_target, cpu->thread->bounds.top, &memory);
	unwind_stack(&sample->registers, &memory, sample->time_ns, stack);
	bool is_cut = !stack->complete && memory.missed;
	runtimes_merge(&own_target, &(struct runtime_thread){0}, stack);
	debt_charge_overflow(cpu, sample->time_ns);
	if (cpu->history.streak && (is_cut || stack->has_generated_code || stack->has_interpreter))
		batch_note_failure(&cpu->history);
}

/* Signals queue while they are blocked, and then all arrive at the place that unblocks them. */
static void charge_live(struct cpu_sampler *cpu, const struct perf_sample *sample,
			const ucontext_t *context, uint64_t now_ns)
{
	struct thread *thread = cpu->thread;
	if (!context || (arch_context_position(context).pc != sample->registers.pc &&
			 (int64_t)(now_ns - sample->time_ns) > LONGEST_SKID_NS)) {
		debt_unplace(cpu, LOG_UNPLACED_SIGNAL_BLOCKED, cpu->period_ns, now_ns);
		return;
	}
	unwind_context(context, &thread->bounds, &thread->stack);
	debt_charge_overflow(cpu, now_ns);
	batch_observe(&cpu->history, &thread->stack);
}

static void charge_sample(struct cpu_sampler *cpu, const struct perf_record *record,
			  const ucontext_t *context, uint64_t now_ns)
{
	bool has_copy = cpu->source == SOURCE_BATCHES;
	uint64_t fields = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
	struct perf_sample sample;
	cpu->overflows++;
	cpu->sampled_ns += cpu->period_ns;
	if (!perf_decode_sample(record, fields | (has_copy ? PERF_SAMPLE_STACK_USER : 0),
				&sample) ||
	    !sample.has_registers)
		return;
	/* Without /proc, the shift of a time namespace is unknown. */
	if (now_ns - sample.time_ns > now_ns - process.start_ns)
		sample.time_ns = now_ns;
	if (is_ours(cpu->thread, &sample.registers))
		debt_unplace(cpu, LOG_UNPLACED_RECORDER, cpu->period_ns, now_ns);
	else if (has_copy)
		charge_copy(cpu, record, &sample);
	else
		charge_live(cpu, &sample, context, now_ns);
}

/* The ring was full: the signal that has it read was blocked, or did not come. */
static void charge_lost(struct cpu_sampler *cpu, uint64_t count, uint64_t now_ns)
{
	cpu->overflows += count;
	if (cpu->source != SOURCE_BATCHES) {
		debt_unplace(cpu, LOG_UNPLACED_SIGNAL_BLOCKED, count * cpu->period_ns, now_ns);
		return;
	}
	record_lost(LOG_LOST_KERNEL, count);
	cpu->account.settled_ns += count * cpu->period_ns;
	batch_note_failure(&cpu->history);
}

/* The kernel stops an event that exceeds perf_event_max_sample_rate until the next tick. */
static void slow_down(struct cpu_sampler *cpu)
{
	if (cpu->stint && cpu->throttles < MOST_THROTTLES)
		cpu->throttles++;
	cpu->stint = 0;
	record_lost(LOG_LOST_THROTTLED, 1);
}

void overflows_charge(struct cpu_sampler *cpu, const ucontext_t *context, uint64_t now_ns)
{
	struct perf_reader reader;
	struct perf_record record;
	if (!cpu_has_event(cpu))
		return;
	perf_reader_start(&reader, cpu->samples.page, cpu->samples.ring_size);
	while (perf_reader_next(&reader, &record)) {
		if (record.header.type == PERF_RECORD_SAMPLE)
			charge_sample(cpu, &record, context, now_ns);
		else if (record.header.type == PERF_RECORD_LOST)
			charge_lost(cpu, perf_decode_lost(&record), now_ns);
		else if (record.header.type == PERF_RECORD_THROTTLE)
			slow_down(cpu);
	}
	perf_reader_release(&reader);
}
