/*
 * Shows Python's frames as the callers of the native frame that runs them, their host. As its
 * callees they would be logged again for each place in the interpreter's loop.
 */
#include "capture/runtimes/cpython.h"
#include "capture/runtimes/cpython_reader.h"

/* A greenlet's stack starts in the middle of another's, which has changed since. */
static void end_at_greenlet(uint32_t greenlet_module_id, size_t first_eval, struct stack *native)
{
	for (size_t i = first_eval; i < native->depth; i++) {
		if (frame_module_id(native->frames[i]) == greenlet_module_id) {
			native->depth = i + 1;
			native->complete = true;
		}
	}
}

/*
 * Before 3.11 each frame has a call of its own. Only the innermost call can be without its frame,
 * so a whole stack is paired off from the outside.
 */
static void place_by_count(struct cpython *python, const struct stack *native, size_t first_eval,
			   struct cpython_stack *stack)
{
	if (native->complete) {
		size_t left = stack->count;
		for (size_t i = native->depth; left && i-- > first_eval;)
			if (cpython_is_eval(python, native, i))
				stack->hosts[--left] = i;
		while (left)
			stack->hosts[--left] = MIN(first_eval, native->depth - 1);
		return;
	}
	for (size_t i = 0, host = first_eval; i < stack->count; i++) {
		stack->hosts[i] = MIN(host, native->depth - 1);
		host = cpython_next_eval(python, native, host + 1);
	}
}

/* The chain was cut before their marker. */
static void place_rest(struct cpython *python, struct stack *native, struct cpython_stack *stack)
{
	size_t host = cpython_next_eval(python, native,
					stack->placed ? stack->hosts[stack->placed - 1] + 1 : 0);
	while (stack->placed < stack->count)
		stack->hosts[stack->placed++] = MIN(host, native->depth - 1);
}

/* With -X perf, generated code calls the interpreter, and a perf map would name it again. */
static void drop_trampolines(struct stack *native, struct cpython_stack *stack)
{
	size_t kept = 0, next = 0;
	bool follows_host = false;
	for (size_t i = 0; i < native->depth; i++) {
		if (!follows_host || frame_kind(native->frames[i]) != FRAME_GENERATED)
			native->frames[kept++] = native->frames[i];
		for (follows_host = false; next < stack->count && stack->hosts[next] == i;
		     follows_host = true)
			stack->hosts[next++] = kept - 1;
	}
	native->depth = kept;
}

/* In place, from the outside. What does not fit is dropped there. */
static void interleave(struct stack *native, const struct cpython_stack *stack)
{
	size_t natives = native->depth, left = stack->count;
	native->complete &= natives + left <= LOG_MAX_DEPTH && !stack->is_cut;
	native->depth = MIN(natives + left, LOG_MAX_DEPTH);
	while (left) {
		uint64_t frame = stack->hosts[left - 1] + 1u >= natives ? stack->frames[--left]
									: native->frames[--natives];
		if (natives + left < LOG_MAX_DEPTH)
			native->frames[natives + left] = frame;
	}
}

static bool read_stack(struct runtimes *runtimes, struct cpython *python,
		       const struct runtime_thread *thread, const struct stack *native,
		       struct cpython_stack *stack)
{
	struct runtime_memory memory = {.fetch = thread->fetch, .source = thread->source};
	struct cpython_reader reader = {python, python->layout, &runtimes->functions,
					.memory = &memory};
	uint64_t state = cpython_thread_state(&reader, thread->descriptor);
	return state && cpython_read_frames(&reader, state, native, stack);
}

static bool passes_through(const struct stack *native, uint32_t module_id)
{
	for (size_t i = 0; i < native->depth; i++)
		if (frame_module_id(native->frames[i]) == module_id)
			return true;
	return false;
}

void cpython_merge(struct target *target, const struct runtime_thread *thread, struct stack *native)
{
	struct runtimes *runtimes = target->runtimes;
	struct cpython *python = runtimes->cpython;
	bool is_inside = passes_through(native, python->module_id);
	if (!is_inside && native->complete)
		return;
	size_t first_eval = cpython_next_eval(python, native, 0);
	if (runtimes->greenlet_module_id)
		end_at_greenlet(runtimes->greenlet_module_id, first_eval, native);

	struct cpython_stack stack;
	stack.count = stack.placed = stack.is_cut = 0;
	bool was_read = native->sps && read_stack(runtimes, python, thread, native, &stack);
	native->has_interpreter = is_inside || stack.count;
	if (!was_read || !stack.count) {
		/* The outermost call has no frame yet while it begins. */
		if (first_eval == native->depth ||
		    (was_read &&
		     cpython_next_eval(python, native, first_eval + 1) == native->depth &&
		     first_eval == 0))
			return;
		stack.count = 1;
		stack.is_cut = false;
		stack.frames[0] = mark_frame(LOG_MARK_UNREAD_PYTHON);
		stack.hosts[0] = first_eval;
	} else if (python->layout->minor < 11) {
		place_by_count(python, native, first_eval, &stack);
	} else if (stack.is_cut) {
		place_rest(python, native, &stack);
	}
	if (native->has_generated_code)
		drop_trampolines(native, &stack);
	interleave(native, &stack);
}
