/*
 * The signal that delivers samples, and the kernel's form of a signal mask.
 *
 * libc keeps a signal for cancelling threads: glibc 32, musl 33. It lets no program catch, block or
 * wait for it, so the host's masks and actions can stay exactly as the host set them.
 */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arch.h"
#include "base/sys.h"
#include "self/libc.h"

#define SAMPLE_SIGNAL (libc()->cancel_signal)

#define SIGNAL_BIT(number) (1ull << ((number)-1))
#define SAMPLE_BIT SIGNAL_BIT(SAMPLE_SIGNAL)

/* What our timers carry in si_value. */
enum { TIMER_MARK = 0x70736d70 };

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* As rt_sigaction takes it. */
struct kernel_action {
	signal_handler *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* It runs on the alternate stack, with every signal blocked. */
struct kernel_action kernel_action_for(signal_handler *handler);

/* Installs handler. What was there before goes on to get the signals that are no samples. */
bool sample_signal_install(signal_handler *handler);

/* Whether it has a handler like ours already. */
bool sample_signal_is_taken(void);

/* sample_signal_install again, after libc or the kernel may have replaced it. */
void sample_signal_reinstall(void);

/* rt_sigaction for those other signals. Either argument may be NULL. */
void sample_signal_set_other_action(const struct kernel_action *action, struct kernel_action *old);

/* In our handler, for a signal that is no sample: the handler to call for it, or NULL. */
signal_handler *sample_signal_pass_on(const ucontext_t *context);

/* The signal is fatal by default, so none may stay pending through exec. It must be blocked. */
void sample_signal_discard_pending(void);

static inline uint64_t *mask_bits(const sigset_t *set)
{
	return (uint64_t *)set->__val;
}

/* Changes the thread's real mask and returns the old one. */
static inline uint64_t mask_change(int how, uint64_t bits)
{
	uint64_t old = 0;
	sys(SYS_rt_sigprocmask, how, &bits, &old, sizeof bits);
	return old;
}

static inline bool mask_block_all(uint64_t *old)
{
	uint64_t all = UINT64_MAX;
	return sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, old, sizeof all) == 0;
}

/* Follows a successful mask_block_all, even if we have learnt of a stricter filter meanwhile. */
static inline void mask_restore(uint64_t old)
{
	arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&old, 0, sizeof old, 0, 0);
}
