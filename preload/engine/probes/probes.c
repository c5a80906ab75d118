/* The engine for probes: a hardware breakpoint in each thread, on a function's entry. */
#include "base/sys.h"
#include "base/text.h"
#include "engine/engine.h"
#include "engine/perf/ring_event.h"
#include "engine/probes/list.h"
#include "engine/probes/search.h"
#include "engine/window.h"
#include "self/record.h"

/* Records pile up only while libc or the host really blocks the signal. */
enum { RING_PAGES = 2, LARGEST_RECORD = 512 };

/* One breakpoint in one thread. */
struct probe_trap {
	struct ring_event ring;
	uint64_t serial; /* of the breakpoint that it was last set to */
	uint64_t runtime_addr;
};

ENGINE_STATE(struct probe_trap[MAX_BREAKPOINTS], traps_of)

static void tell_of_failure(const struct breakpoint *breakpoint, long error)
{
	char text[NOTE_SIZE];
	FORMAT(text, "calls in some threads were missed: %s", ring_event_refusal(error));
	for (struct probe *probe = NULL; (probe = probe_next(probe));)
		if (breakpoint->probe ? probe == breakpoint->probe : !probe->is_settled)
			probe_degrade(probe, text);
}

/* Makes the thread's breakpoints those of the table. */
static void arm(struct thread *thread)
{
	struct breakpoint wanted;
	for (size_t slot = 0; slot < MAX_BREAKPOINTS && thread->sampling; slot++) {
		struct probe_trap *trap = &(*traps_of(thread))[slot];
		if (trap->serial == breakpoint_serial(slot))
			continue;
		ring_event_close(&trap->ring);
		*trap = (struct probe_trap){0};
		if (!breakpoint_get(slot, &wanted))
			continue;
		trap->serial = wanted.serial;
		trap->runtime_addr = wanted.runtime_addr;
		struct perf_event_attr attr = probe_attr(wanted.runtime_addr);
		long error = ring_event_open(&trap->ring, &attr, thread->log.tid, RING_PAGES);
		if (error)
			tell_of_failure(&wanted, error);
	}
}

/* The stack can be read only while the thread stands at the call. */
static bool read_value(const struct place *place, const struct registers *registers, bool is_live,
		       uint64_t *value)
{
	const uint8_t *slot = (const uint8_t *)(registers->sp + place->number);
	*value = place->kind == PLACE_REGISTER ? registers->other[place->number % MAX_REGISTERS]
					       : place->number;
	if (place->kind == PLACE_STACK) {
		if (!is_live || !range_is_readable(slot, sizeof *value))
			return false;
		*value = *(const uint64_t *)slot;
	}
	unsigned unused_bits = (64 - 8 * place->size) % 64;
	*value <<= unused_bits;
	*value = place->is_signed ? (uint64_t)((int64_t)*value >> unused_bits)
				  : *value >> unused_bits;
	return true;
}

/* context is NULL unless the thread stands at this very call. */
static void record_call(struct thread *thread, const struct breakpoint *breakpoint,
			const struct registers *registers, const ucontext_t *context,
			uint64_t now_ns)
{
	uint64_t values[MAX_PROBE_VALUES];
	struct sample sample = {&breakpoint->probe->event, now_ns, 1, .values = values};
	bool is_whole = true;
	for (size_t i = 0; i < MAX_PROBE_VALUES; i++)
		if (breakpoint->probe->kept_values >> i & 1)
			is_whole &= read_value(&breakpoint->places[i], registers, context,
					       &values[sample.value_count++]);
	if (context)
		unwind_context(context, &thread->bounds, &thread->stack);
	if (is_whole && (context || stack_of_address(registers->pc, &thread->stack)))
		record_sample(&thread->log, &sample, &thread->stack);
	else
		record_lost(LOG_LOST_KERNEL, 1);
}

static bool breaks_at(struct thread *thread, const ucontext_t *context)
{
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		if ((*traps_of(thread))[slot].serial &&
		    (*traps_of(thread))[slot].runtime_addr == arch_context_position(context).pc)
			return true;
	return false;
}

static bool stands_at(const ucontext_t *context, const struct registers *registers)
{
	struct position now = arch_context_position(context);
	return now.pc == registers->pc && now.sp == registers->sp;
}

/* Records the calls among the hits. Returns whether the host made any hit. */
static bool drain(struct thread *thread, struct probe_trap *trap,
		  const struct breakpoint *breakpoint, const ucontext_t *context, uint64_t now_ns)
{
	bool was_hit = false;
	bool records = breakpoint->role == BREAKPOINT_CALL && window_covers(now_ns);
	for (struct perf_record record; ring_event_next(&trap->ring, &record);) {
		struct perf_sample hit;
		if (record.header.type == PERF_RECORD_LOST && records)
			record_lost(LOG_LOST_KERNEL, perf_decode_lost(&record));
		if (record.header.type != PERF_RECORD_SAMPLE ||
		    !perf_decode_sample(&record, PERF_SAMPLE_REGS_USER, &hit) ||
		    thread_works_at(thread, hit.registers.sp))
			continue;
		was_hit = true;
		bool is_live = context && ring_event_is_at_last(&trap->ring) &&
			       stands_at(context, &hit.registers);
		if (records)
			record_call(thread, breakpoint, &hit.registers, is_live ? context : NULL,
				    now_ns);
	}
	return was_hit;
}

/* Returns whether the table may have changed. */
static bool serve_trap(struct thread *thread, size_t slot, const ucontext_t *context,
		       uint64_t now_ns)
{
	struct probe_trap *trap = &(*traps_of(thread))[slot];
	struct breakpoint breakpoint;
	if (!trap->ring.perf.page || !breakpoint_get(slot, &breakpoint) ||
	    breakpoint.serial != trap->serial)
		return false;
	bool is_call = breakpoint.role == BREAKPOINT_CALL;
	if ((!is_call && !context) || !drain(thread, trap, &breakpoint, context, now_ns) || is_call)
		return false;
	if (breakpoint.role == BREAKPOINT_LOADER) {
		probe_search(false);
		return true;
	}
	/* The loader is about to run the resolver, so we may too. */
	probe_resolve_ifunc(&breakpoint);
	breakpoint_replace(slot, trap->serial, &breakpoint);
	return true;
}

static bool is_stale(struct thread *thread)
{
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		if ((*traps_of(thread))[slot].serial != breakpoint_serial(slot))
			return true;
	return false;
}

static bool look_at_rings(struct thread *thread)
{
	bool any = false;
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		any |= ring_event_look(&(*traps_of(thread))[slot].ring);
	return any;
}

static void on_signal(struct thread *thread, const siginfo_t *info, const ucontext_t *context,
		      uint64_t now_ns)
{
	(void)info;
	bool changed = false, has_records = look_at_rings(thread);
	for (size_t slot = 0; slot < MAX_BREAKPOINTS && has_records; slot++)
		changed |= serve_trap(thread, slot, context, now_ns);
	/* Every thread must be ready before dlopen goes on to run the library's code. */
	if (changed && is_stale(thread))
		threads_visit(thread, arm);
	arm(thread);
	if (has_records)
		record_chores(now_ns);
}

/* The kernel tells of lost records only with the next one that fits, and there will be none. */
static void tell_if_full(const struct probe_trap *trap, size_t slot)
{
	const struct perf_mapping *perf = &trap->ring.perf;
	struct breakpoint breakpoint;
	if (perf->page &&
	    trap->ring.reader.head - trap->ring.reader.tail > perf->ring_size - LARGEST_RECORD &&
	    breakpoint_get(slot, &breakpoint) && breakpoint.probe)
		probe_degrade(
			breakpoint.probe,
			"calls were missed in a thread that blocked all signals without libc");
}

static void thread_stop(struct thread *thread)
{
	look_at_rings(thread);
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++) {
		tell_if_full(&(*traps_of(thread))[slot], slot);
		serve_trap(thread, slot, NULL, clock_ns(CLOCK_MONOTONIC));
		ring_event_close(&(*traps_of(thread))[slot].ring);
		(*traps_of(thread))[slot] = (struct probe_trap){0};
	}
}

/* With all four breakpoints on calls, none has seen the loader unload the library. */
static void after_unload(struct thread *thread)
{
	if (!probe_search_was_blind())
		return;
	probe_search(false);
	threads_visit(thread, arm);
	probe_search_catch_up();
	threads_visit(thread, arm);
}

static void after_fork(struct thread *survivor)
{
	probe_search_after_fork();
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		(*traps_of(survivor))[slot] = (struct probe_trap){0};
}

static bool start(void)
{
	if (!probe_list_start())
		return false;
	traps_of_reserve();
	probe_search(true);
	return true;
}

const struct engine probes_engine = {
	.start = start,
	.thread_start = arm,
	.breaks_at = breaks_at,
	.on_signal = on_signal,
	.thread_stop = thread_stop,
	.after_unload = after_unload,
	.after_fork = after_fork,
	.finish = probe_list_finish,
};
