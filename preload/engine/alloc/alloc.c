#include "engine/alloc/alloc.h"

#include "base/sys.h"
#include "engine/alloc/live_blocks.h"
#include "engine/alloc/resident.h"
#include "engine/engine.h"
#include "engine/event_status.h"
#include "engine/recorder.h"
#include "engine/remote_switch.h"
#include "engine/window.h"
#include "self/own_code.h"
#include "self/own_modules.h"
#include "self/process.h"
#include "self/record.h"

enum { LEAST_STRIDE = 256, MOST_STRIDE = 512 << 10, MAX_WRAPPERS = 8 };

/* No allocator gives this much, and sums of less cannot overflow. */
#define ABSURD_SIZE (1ull << 56)

struct block {
	uint64_t address, token, bytes;
	struct alloc_caller caller;
	bool was_freed;
};

__thread struct byte_sampler alloc_sampler __attribute__((tls_model("initial-exec")));
static __thread volatile bool is_recording __attribute__((tls_model("initial-exec")));

static struct event event = {
	.name = "alloc",
	.unit = LOG_UNIT_BYTES,
	.value_names = "token",
	.value_names_size = sizeof "token",
};

LARGE static char note[NOTE_SIZE];

static struct wrapper {
	uint64_t start, size;
} wrappers[MAX_WRAPPERS];
static size_t wrapper_count;

static _Atomic uint64_t picks, tokens;

bool alloc_is_wanted(void)
{
	return process_wants_event(event.name);
}

void alloc_set_unavailable(const char *reason)
{
	event.status = LOG_EVENT_UNAVAILABLE;
	event.note = reason;
}

void alloc_add_wrapper(uint64_t runtime_addr, uint64_t size)
{
	if (wrapper_count < MAX_WRAPPERS)
		wrappers[wrapper_count++] = (struct wrapper){runtime_addr, size};
}

/*
 * By default the nth sample stands for n bytes. Samples then grow with the square root of the
 * bytes: a small program gets enough, and a large one not too many.
 */
uint64_t alloc_weigh(size_t size)
{
	struct byte_sampler *sampler = &alloc_sampler;
	if (!recorder_is_on || window_has_ended() || event.status == LOG_EVENT_UNAVAILABLE) {
		sampler->left = sampler->exact_from = MOST_STRIDE;
		sampler->stride = sampler->rest = 0;
		return 0;
	}
	uint64_t grown = LEAST_STRIDE + picks++;
	uint64_t stride = process.settings.period ?: MIN(grown, MOST_STRIDE);
	sampler->exact_from = process.settings.period ? ABSURD_SIZE : stride;
	return size < ABSURD_SIZE ? byte_sampler_weigh(sampler, size, stride) : 0;
}

static bool is_in_wrapper(uint64_t frame)
{
	const struct module *module = modules_by_id(&own_target, frame_module_id(frame));
	for (size_t i = 0; module && i < wrapper_count; i++)
		if (module->start + frame_offset(frame) - wrappers[i].start < wrappers[i].size)
			return true;
	return false;
}

static void unwind_caller(struct thread *thread, struct alloc_caller caller)
{
	struct registers registers = {.pc = arch_strip_address((uint64_t)caller.return_addr),
				      .sp = (uint64_t)caller.sp,
				      .fp = (uint64_t)caller.fp};
	struct stack *stack = &thread->stack;
	struct stack_memory memory;
	size_t hidden = 0;
	stack_memory_live(&memory, &thread->bounds, registers.sp);
	memory.follows_call = true;
	do
		unwind_stack(&registers, &memory, 0, stack);
	while (runtimes_ask_for_sps(&own_target, stack));
	merge_own_frames(stack);
	while (hidden + 1 < stack->depth && is_in_wrapper(stack->frames[hidden]))
		hidden++;
	stack->depth -= hidden;
	for (size_t i = 0; hidden && i < stack->depth; i++)
		stack->frames[i] = stack->frames[i + hidden];
}

static void write_free(uint64_t token)
{
	if (token)
		record_pair_now(LOG_FREE, event.id, token);
}

/* A block whose end we could not see counts as freed, so that no leak is made up. */
static void follow(const struct block *block)
{
	/* An earlier block at this address was freed in a way that has no hook. */
	write_free(live_blocks_take(block->address));
	if (live_blocks_add(block->address, block->token))
		return;
	write_free(block->token);
	if (event.status == LOG_EVENT_OK)
		event_set_status(
			&event, note, LOG_EVENT_DEGRADED,
			"more sampled blocks were live than can be followed, so alloc-live "
			"is too low; raise PSAMP_PERIOD");
}

static void sample_block(struct recorder_call *call)
{
	struct thread *thread = call->thread;
	struct block *block = call->argument;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	window_advance(now_ns);
	if (!window_covers(MAX(now_ns, window_opened_ns())))
		return;
	if (thread != current_thread)
		thread->log.tid = sys(SYS_gettid);
	refresh_thread_name(thread, now_ns);
	unwind_caller(thread, block->caller);
	block->token = ++tokens;
	struct sample sample = {.event = &event,
				.time_ns = now_ns,
				.weight = block->bytes / event.period,
				.values = &block->token,
				.value_count = 1};
	if (record_sample(&thread->log, &sample, &thread->stack))
		follow(block);
	resident_poll(now_ns);
	record_chores(now_ns);
}

static void call_recorder(void (*job)(struct recorder_call *call), void *argument)
{
	is_recording = true;
	recorder_call(job, argument);
	is_recording = false;
}

/* A tick that falls into that call arrives as it unblocks signals. */
static bool breaks_at(struct thread *thread, const ucontext_t *context)
{
	(void)thread;
	return is_recording && is_own_code(arch_context_position(context).pc);
}

void alloc_record(void *address, uint64_t bytes, struct alloc_caller caller)
{
	struct block block = {.address = (uint64_t)address, .bytes = bytes, .caller = caller};
	if (window_is_wanted() || remote_switch_has_news())
		call_recorder(sample_block, &block);
}

static void release(struct recorder_call *call)
{
	write_free(live_blocks_take((uint64_t)call->argument));
}

void alloc_release(void *address)
{
	call_recorder(release, address);
}

static void detach(struct recorder_call *call)
{
	struct block *block = call->argument;
	block->token = live_blocks_take(block->address);
}

uint64_t alloc_detach(void *address)
{
	struct block block = {.address = (uint64_t)address};
	call_recorder(detach, &block);
	return block.token;
}

static void settle(struct recorder_call *call)
{
	const struct block *block = call->argument;
	if (block->was_freed)
		write_free(block->token);
	else
		follow(block);
}

void alloc_settle(void *address, uint64_t token, bool was_freed)
{
	struct block block = {.address = (uint64_t)address, .token = token, .was_freed = was_freed};
	call_recorder(settle, &block);
}

/* The child's log tells of the child's own allocations. */
static void after_fork(struct thread *survivor)
{
	(void)survivor;
	alloc_sampler = (struct byte_sampler){0};
	picks = tokens = 0;
	live_blocks_after_fork();
	resident_start(true);
}

/* Go calls neither malloc nor exit, so only CPU samples give a moment to look at its memory. */
static enum cpu_need needs_cpu(struct event *cpu_event)
{
	(void)cpu_event;
	const struct module *program =
		alloc_is_wanted() ? own_module_at(own_target.roots.entry, true) : NULL;
	return program && program->is_go ? NEEDS_CPU_SAMPLES : 0;
}

static void on_cpu_sample(struct thread *thread, const struct sample *sample, uint64_t ran_ns)
{
	(void)thread, (void)ran_ns;
	resident_poll(sample->time_ns);
}

static bool start(void)
{
	event.period = process.settings.period ?: 1;
	if (!alloc_is_wanted())
		return false;
	resident_start(false);
	return definitions_add_event(&event);
}

const struct engine alloc_engine = {
	.needs_cpu = needs_cpu,
	.start = start,
	.on_cpu_sample = on_cpu_sample,
	.breaks_at = breaks_at,
	.after_fork = after_fork,
	.finish = resident_update,
};
