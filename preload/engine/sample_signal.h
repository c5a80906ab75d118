/* The signal that delivers samples, and the kernel's form of a signal mask. */
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arch.h"
#include "base/sys.h"

/* It is ignored by default and does not queue, so a stray one can kill nobody. */
#define SAMPLE_SIGNAL SIGURG

#define SIGNAL_BIT(number) (1ull << ((number)-1))
#define SAMPLE_BIT SIGNAL_BIT(SAMPLE_SIGNAL)

/* What our timers carry in si_value. */
enum { TIMER_MARK = 0x70736d70 };

/* Whether the signal comes from a timer or perf event of ours. */
bool is_sample_signal(const siginfo_t *info);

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
