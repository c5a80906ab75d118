/*
 * What a thread of the host's believes about the sample signal and its alternate stack. In truth
 * the signal stays unblocked, and we supply a stack where the host has none.
 */
#pragma once
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * The kernel and libc change masks behind our back, as when a handler returns. Programs nearly
 * always block the sample signal as one of all, so the bit of a signal that nobody uses stands in.
 */
enum belief { AS_STAND_IN, BELIEVES_BLOCKED, BELIEVES_UNBLOCKED };

#define STAND_IN_BIT SIGNAL_BIT(SIGSTKFLT)

struct host_view {
	enum belief belief;
	bool waits_unblocked; /* it is in a call such as sigsuspend, whose mask lets the signal in
			       */
	bool stepped_aside; /* a signal of the host's is pending: really blocked, and no samples */
	atomic_uint sends_begun, sends_ended,
		sends_seen; /* of the host's own signal to this thread */
	stack_t altstack;   /* as the host set it */
};

struct thread;

bool host_view_blocks(const struct host_view *view, uint64_t real_mask);

/* Sets the belief for a thread that has this real mask. */
void host_view_believe(struct host_view *view, bool blocked, uint64_t real_mask);

/* In a new thread: takes the signal out of *real_mask, and installs our alternate stack. */
void host_view_begin(struct thread *thread, uint64_t *real_mask);

/* Returns false if our alternate stack is still in use. */
bool host_view_end(struct thread *thread);

/* pthread_sigmask as the host should see it. change makes the real change. */
int host_view_set_mask(int how, const sigset_t *set, sigset_t *old,
		       int (*change)(int, const sigset_t *, sigset_t *));

/* sigaltstack as the host should see it. Returns 0 or -errno. */
long host_view_set_altstack(const stack_t *stack, stack_t *old);

/* Goes back to sampling if the thread had stepped aside and the host has taken its signal. */
void host_view_resume(void);

/* The bytes left on the alternate stack on which the caller runs; 0 if it runs on none. */
size_t host_view_altstack_room(struct thread *thread);
size_t host_view_altstack_room_at(struct thread *thread, const void *sp);

/* The least alternate stack on which a sample can be taken. Set at start-up. */
extern size_t least_altstack_bytes;
