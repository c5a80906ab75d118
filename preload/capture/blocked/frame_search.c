#include "capture/blocked/frame_search.h"

#include "base/util.h"

enum { LARGEST_FRAME = 1 << 20, MOST_TRIALS = 64, START_FRAMES = 3 };

uint64_t search_word_at(struct frame_search *search, uint64_t address)
{
	uint64_t word;
	return stack_memory_read(&search->memory, address, &word) ? word : 0;
}

/* Without CFI, any of libc's frames near the top of the stack passes for the thread's start. */
void search_walk(struct frame_search *search, const struct registers *registers)
{
	struct stack *stack = search->stack;
	stack->depth = search->depth;
	search->trail->count = search->count;
	unwind_onward(registers, &search->memory, search->trail, stack);
	bool is_credible = search->view.target->unwind != UNWIND_FP;
	for (size_t i = 0; i < stack->depth && !is_credible; i++) {
		const struct module *module =
			modules_by_id(search->view.target, frame_module_id(stack->frames[i]));
		is_credible = !module || !module->starts_threads;
	}
	stack->complete &= is_credible;
}

void search_walk_from(struct frame_search *search, uint64_t slot, uint64_t fp)
{
	struct registers caller = {.pc = search_word_at(search, slot), .sp = slot + 8, .fp = fp};
	search_walk(search, &caller);
}

struct branch search_call_at(struct frame_search *search, uint64_t slot)
{
	uint64_t return_addr = search_word_at(search, slot);
	const struct module *module = modules_find(&search->view, return_addr, false);
	if (!module || !module_covers(module, return_addr, PF_X))
		return (struct branch){0};
	if (search->routine && slot + 8 == search->memory.top)
		return (struct branch){.target = search->routine};
	return call_returning_to(&search->view, return_addr);
}

/* Whether this step of a complete trail is a call by or to libc's code for starting a thread. */
static bool is_at_start(struct frame_search *search, size_t step)
{
	const struct module *caller =
		modules_find(&search->view, search->trail->steps[step + 1].runtime_addr, false);
	return step + 2 == search->trail->count ||
	       (step + START_FRAMES >= search->trail->count - 1 && caller &&
		caller->starts_threads);
}

enum fit { MISFIT, DOUBTFUL, FITS };

/*
 * What alloca gives holds the frames of earlier calls, whose walk may well be complete. They show
 * where they join the live ones: there the call is to another function, or may be to the stuck one.
 */
static enum fit check_calls(struct frame_search *search)
{
	enum fit fit = FITS;
	for (size_t i = search->count; i + 1 < search->trail->count; i++) {
		struct function callee =
			function_at(&search->view, search->trail->steps[i].runtime_addr);
		struct branch call = search_call_at(search, search->trail->steps[i + 1].sp - 8);
		enum reach as_walked = call_reaches(&search->view, call, callee);
		if (as_walked == CERTAIN)
			continue;
		enum reach as_stuck = call_reaches(&search->view, call, search->function);
		/* A signal or a new context leaves no call behind. */
		if (as_stuck == CERTAIN || (call.target && as_walked == IMPOSSIBLE))
			return MISFIT;
		if (as_stuck == POSSIBLE && !is_at_start(search, i))
			fit = DOUBTFUL;
	}
	return fit;
}

/* The nearest frame of the stuck function among those just walked, or NULL. */
static const struct trail_step *outer_instance(const struct frame_search *search)
{
	for (size_t i = search->count; i < search->trail->count; i++)
		if (search->trail->steps[i].runtime_addr - search->function.start <
		    search->function.size)
			return &search->trail->steps[i];
	return NULL;
}

static void choose_trail(const struct frame_search *search)
{
	search->chosen->next = search->chosen->count = 0;
	for (size_t i = search->count; i < search->trail->count; i++)
		search->chosen->slots[search->chosen->count++] = search->trail->steps[i].sp - 8;
}

static bool is_in_chosen(const struct frame_search *search, uint64_t slot)
{
	while (search->chosen->next < search->chosen->count &&
	       search->chosen->slots[search->chosen->next] < slot)
		search->chosen->next++;
	return search->chosen->next < search->chosen->count &&
	       search->chosen->slots[search->chosen->next] == slot;
}

uint64_t search_only_fitting_slot(struct frame_search *search, uint64_t from)
{
	uint64_t end = from + MIN(search->memory.top - from, LARGEST_FRAME - 8) + 8, word;
	enum reach needed = POSSIBLE;
	int trials = 0;
	search->chosen->count = 0;
	for (uint64_t slot = from; slot <= end && stack_memory_read(&search->memory, slot, &word);
	     slot += 8) {
		if (!word || is_in_chosen(search, slot))
			continue;
		enum reach verdict =
			call_reaches(&search->view, search_call_at(search, slot), search->function);
		if (verdict < needed)
			continue;
		if (++trials > MOST_TRIALS)
			return 0;
		search_walk_from(search, slot, search_word_at(search, slot - 8));
		enum fit fit = search->stack->complete ? check_calls(search) : MISFIT;
		if (fit == MISFIT)
			continue;
		/* The function may have made these calls itself, before it grew its frame. */
		const struct trail_step *outer = outer_instance(search);
		bool is_own_past = outer && outer->fp - outer->sp <= search->shape.least_bytes;
		bool is_doubtful = fit == DOUBTFUL || is_own_past;
		if (search->chosen->count ||
		    (is_doubtful && (verdict == CERTAIN || (outer && !is_own_past))))
			return 0;
		needed = is_doubtful ? CERTAIN : verdict;
		if (!is_doubtful)
			choose_trail(search);
	}
	return search->chosen->count ? search->chosen->slots[0] : 0;
}
