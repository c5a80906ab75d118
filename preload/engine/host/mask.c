#include "engine/engine.h"
#include "engine/host/action.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "self/process.h"

static bool believes_blocked(enum belief belief, uint64_t real_mask)
{
	return belief == AS_STAND_IN ? real_mask & STAND_IN_BIT : belief == BELIEVES_BLOCKED;
}

bool host_view_blocks(const struct host_view *view, uint64_t real_mask)
{
	return believes_blocked(view->belief, real_mask);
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
 * The signal is really blocked while one of the host's is pending, and in handlers that may be its
 * own or on an alternate stack. Otherwise a real block was left behind by a jump.
 */
static bool may_be_blocked(struct thread *thread)
{
	return thread->host.stepped_aside || host_action_has_handler() ||
	       host_view_altstack_room(thread);
}

static bool real_set_has_signal(struct thread *thread, int how, bool asked)
{
	size_t room = host_view_altstack_room(thread);
	bool is_cramped = room && room < least_altstack_bytes;
	if (how == SIG_UNBLOCK)
		return asked && !is_cramped;
	if (how != SIG_SETMASK)
		return false;
	return is_cramped ||
	       (asked && may_be_blocked(thread) && mask_change(SIG_BLOCK, 0) & SAMPLE_BIT);
}

/* The child of a vfork shares our memory, and so must not change the belief. */
static void change_belief(struct host_view *view, enum belief belief)
{
	if (belief != view->belief && process_is_ours())
		view->belief = belief;
}

int host_view_set_mask(int how, const sigset_t *set, sigset_t *old,
		       int (*change)(int, const sigset_t *, sigset_t *))
{
	struct thread *thread = current_thread;
	struct host_view *view = &thread->host;
	enum belief before = view->belief;
	sigset_t real_set, spare;
	uint64_t asked = set ? *mask_bits(set) : 0;
	if (set) {
		bool has_signal = real_set_has_signal(thread, how, asked & SAMPLE_BIT);
		real_set = *set;
		*mask_bits(&real_set) = (asked & ~SAMPLE_BIT) | (has_signal ? SAMPLE_BIT : 0);
		/* A pending signal of the host's arrives before the call returns. */
		if (view->stepped_aside && !(changed_mask(how, SAMPLE_BIT, asked) & SAMPLE_BIT))
			change_belief(view, BELIEVES_UNBLOCKED);
	}
	old = old ?: &spare;
	int result = change(how, set ? &real_set : NULL, old);
	if (result)
		return result;

	uint64_t real = *mask_bits(old);
	bool was_left_behind = real & SAMPLE_BIT && !may_be_blocked(thread);
	if (was_left_behind) {
		real &= ~SAMPLE_BIT;
		mask_change(SIG_UNBLOCK, SAMPLE_BIT);
	}
	*mask_bits(old) = real | (believes_blocked(before, real) ? SAMPLE_BIT : 0);
	if (!set)
		return 0;
	uint64_t after = changed_mask(how, *mask_bits(old), asked);
	/* A block that a handler's return will lift is no lasting belief. */
	if (!(real & after & SAMPLE_BIT) || view->stepped_aside)
		change_belief(view, belief_for(after & SAMPLE_BIT, after));
	host_view_resume();
	return 0;
}
