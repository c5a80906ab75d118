#include "engine/engine.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "sample/process.h"

bool host_view_blocks(const struct host_view *view, uint64_t real_mask)
{
	return view->belief == AS_STAND_IN ? real_mask & STAND_IN_BIT
					   : view->belief == BELIEVES_BLOCKED;
}

static enum belief belief_for(bool blocked, uint64_t real_mask)
{
	if (blocked == !!(real_mask & STAND_IN_BIT))
		return AS_STAND_IN;
	return blocked ? BELIEVES_BLOCKED : BELIEVES_UNBLOCKED;
}

void host_view_believe(struct host_view *view, bool blocked, uint64_t real_mask)
{
	view->belief = belief_for(blocked, real_mask);
}

static void resume(struct recorder_call *call)
{
	uint64_t pending = 0;
	sys(SYS_rt_sigpending, &pending, sizeof pending);
	if (pending & SAMPLE_BIT)
		return;
	call->thread->host.stepped_aside = false;
	call->thread->host.sends_seen = call->thread->host.sends_ended;
	call->mask &= ~SAMPLE_BIT;
	engines_start_thread(call->thread);
}

void host_view_resume(void)
{
	if (current_thread && current_thread->host.stepped_aside)
		recorder_call(resume, NULL);
}

static uint64_t changed_mask(int how, uint64_t mask, uint64_t bits)
{
	return how == SIG_BLOCK ? mask | bits : how == SIG_UNBLOCK ? mask & ~bits : bits;
}

/*
 * While the signal is really blocked, as in a handler on a small alternate stack, only the host
 * unblocks it. The child of a vfork shares our memory, and so must not change the belief.
 */
int host_view_set_mask(int how, const sigset_t *set, sigset_t *old,
		       int (*change)(int, const sigset_t *, sigset_t *))
{
	struct host_view *view = &current_thread->host;
	sigset_t real_set, spare;
	uint64_t asked = set ? *mask_bits(set) : 0;
	if (set)
		real_set = *set;
	bool replaces = set && how == SIG_SETMASK,
	     lifts = set && how == SIG_UNBLOCK && asked & SAMPLE_BIT;
	if (set && how != SIG_UNBLOCK &&
	    !(replaces && asked & SAMPLE_BIT && mask_change(SIG_BLOCK, 0) & SAMPLE_BIT))
		*mask_bits(&real_set) &= ~SAMPLE_BIT;

	/* A pending signal of the host's arrives before the call returns. */
	struct host_view before = {.belief = view->belief};
	if (view->stepped_aside && (lifts || (replaces && !(asked & SAMPLE_BIT))) &&
	    process_is_ours())
		view->belief = BELIEVES_UNBLOCKED;
	old = old ?: &spare;
	int result = change(how, set ? &real_set : NULL, old);
	if (result)
		return result;

	uint64_t real = *mask_bits(old),
		 believed = real | (host_view_blocks(&before, real) ? SAMPLE_BIT : 0);
	*mask_bits(old) = believed;
	if (!set)
		return 0;
	uint64_t after = changed_mask(how, believed, asked);
	bool stays_blocked = real & SAMPLE_BIT && after & SAMPLE_BIT && !view->stepped_aside;
	enum belief belief = belief_for(after & SAMPLE_BIT, after);
	if (belief != view->belief && !stays_blocked && process_is_ours())
		view->belief = belief;
	host_view_resume();
	return 0;
}
