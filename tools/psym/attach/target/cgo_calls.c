#include "psym/attach/target/cgo_calls.h"

#include <string.h>
#include <sys/uio.h>

#include "base/intmap.h"
#include "base/util.h"
#include "psym/attach/rings.h"

/* runtime.g starts with its stack's bounds. syscallsp is at one of two places, by Go's version. */
enum { G_LOW, G_HIGH, G_SYSCALL_SP = 13, G_WORDS = 15 };

enum {
	LARGEST_CALL_FRAME = 256,
	MOST_STACK_BYTES = 64 << 10,
};
enum { STALE_NS = 100000000, RECENT_NS = 1000000000 };

struct goroutine {
	uint64_t addr, sp, top;
};

/*
 * runtime.asmcgocall leaves two words on the thread's stack: how deep the goroutine's stack is, and
 * its g. Together they must lead to just below fp.
 */
static bool find_goroutine(const struct stack_memory *copy, uint64_t fp, struct goroutine *found)
{
	enum { MOST_TRIES = 32 };
	uint64_t depth = 0, addr, top;
	int tries = 0;
	for (uint64_t at = copy->start;
	     tries < MOST_TRIES && stack_memory_read_quickly(copy, at, &addr);
	     at += 8, depth = addr) {
		/* Goroutines and their stacks lie in one heap. */
		if (!depth || depth > MOST_STACK_BYTES || depth % 8 || addr % 8 ||
		    (addr ^ fp) >> 38)
			continue;
		tries++;
		if (target_read(copy->target, addr + 8 * G_HIGH, &top, sizeof top) &&
		    fp - (top - depth) < LARGEST_CALL_FRAME && fp < top - 24) {
			*found = (struct goroutine){addr, top - depth, top};
			return true;
		}
	}
	return false;
}

/* The frames stay as they are after the call, but syscallsp, the sp of runtime.cgocall, is cleared.
 */
static bool is_in_call(const uint64_t g[G_WORDS], const struct goroutine *goroutine, uint64_t fp)
{
	uint64_t sp = goroutine->sp + (fp == goroutine->sp ? 16 : 8);
	return g[G_HIGH] == goroutine->top && (g[G_SYSCALL_SP] == sp || g[G_SYSCALL_SP + 1] == sp);
}

/*
 * The C function is the first argument of runtime.cgocall, and then of asmcgocall, which has had a
 * frame of its own since Go 1.21. Between the two calls, the second place holds the previous one.
 */
static bool calls_callee(struct target *target, const struct goroutine *goroutine,
			 const uint64_t *words, const struct cgo_place *place)
{
	bool has_frame = place->fp == goroutine->sp;
	uint64_t cgocall_fp = has_frame ? words[0] : place->fp;
	struct branch call = {.target = words[1 + has_frame]};
	return cgocall_fp >= goroutine->sp && cgocall_fp <= goroutine->top - 24 &&
	       words[(cgocall_fp - goroutine->sp) / 8 + 2] == call.target &&
	       call_reaches(&(struct module_view){.target = target}, call, place->callee) ==
		       CERTAIN;
}

/* Returns how many there are; 0 if the goroutine is elsewhere. */
static size_t read_callers(const struct stack_memory *copy, const struct cgo_place *place,
			   uint64_t callers[CGO_MOST_CALLERS])
{
	uint64_t fp = place->fp;
	struct goroutine goroutine;
	if (fp % 8 || !find_goroutine(copy, fp, &goroutine))
		return 0;
	size_t size = goroutine.top - goroutine.sp, count = 0;
	uint64_t before[G_WORDS], after[G_WORDS];
	/* A second copy shows whether the stack changed under the first. */
	AUTO_FREE uint64_t *words = xmalloc(2 * size);
	struct iovec here[] = {{before, sizeof before}, {words, 2 * size}, {after, sizeof after}};
	struct iovec g = {(void *)goroutine.addr, sizeof before},
		     stack = {(void *)goroutine.sp, size};
	struct iovec there[] = {g, stack, stack, g};
	if (process_vm_readv(copy->target->pid, here, COUNT_OF(here), there, COUNT_OF(there), 0) !=
		    (ssize_t)(2 * size + 2 * sizeof before) ||
	    !is_in_call(before, &goroutine, fp) || !is_in_call(after, &goroutine, fp) ||
	    memcmp(words, words + size / 8, size) != 0 ||
	    !calls_callee(copy->target, &goroutine, words, place))
		return 0;
	for (uint64_t at = fp; at; at = words[(at - goroutine.sp) / 8]) {
		if (count == CGO_MOST_CALLERS || at % 8 || at < fp || at > goroutine.top - 16)
			return 0;
		callers[count++] = words[(at - goroutine.sp) / 8 + 1];
	}
	return count;
}

static void look_again(struct cgo_place *place, const struct stack_memory *copy)
{
	uint64_t callers[CGO_MOST_CALLERS];
	size_t count = read_callers(copy, place, callers);
	place->read_ns = perf_clock_ns();
	if (!count)
		return;
	place->seen_ns = place->read_ns;
	bool differs =
		place->count && (count != place->count ||
				 memcmp(callers, place->callers, count * sizeof *callers) != 0);
	place->changes = (uint16_t)(place->changes << 1 | differs);
	if (differs)
		place->changed_ns = place->read_ns;
	memcpy(place->callers, callers, count * sizeof *callers);
	place->count = count;
}

struct call_chain cgo_callers(struct cgo_calls *calls, const struct stack_memory *copy,
			      const struct stack *stack, uint64_t fp, uint64_t time_ns)
{
	uint64_t frame = stack->depth > 1 ? stack->frames[stack->depth - 2] : 0;
	const struct module *module = modules_by_id(copy->target, frame_module_id(frame));
	struct function callee = {0};
	if (module)
		callee = function_at(&(struct module_view){.target = copy->target},
				     module->start + frame_offset(frame));
	if (!callee.size)
		return (struct call_chain){0};
	pid_t pid = copy->target->pid;
	struct cgo_place *place =
		&calls->places[hash_mix(hash_mix((uint64_t)pid, fp), callee.start) % CGO_PLACES];
	if (place->pid != pid || place->fp != fp || place->callee.start != callee.start)
		*place = (struct cgo_place){.pid = pid, .fp = fp, .callee = callee};
	if (place->read_ns < time_ns || !place->count)
		look_again(place, copy);
	if (place->count)
		calls->read_ns = place->read_ns;
	/* Callers that change faster than we look would often agree by chance. */
	bool is_steady = time_ns > place->changed_ns && time_ns < place->seen_ns + STALE_NS &&
			 __builtin_popcount(place->changes) < 2;
	return (struct call_chain){place->callers, is_steady ? place->count : 0};
}

bool cgo_calls_are_recent(const struct cgo_calls *calls)
{
	return calls->read_ns && perf_clock_ns() - calls->read_ns < RECENT_NS;
}
