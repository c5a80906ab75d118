/* syscall(2), through which the host can do all that the other hooks watch for. */
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/forks.h"
#include "hooks/hook.h"
#include "hooks/rights.h"
#include "self/process.h"

enum { CLONE3 = 435, CLONE3_STACK = 5, MASK_SIZE = 8 };

/* Unlike libc's, our own instruction lets a sample tell which call it was. */
static long pass_on(long number, const long a[6])
{
	static enum { UNKNOWN, LIBC, INTERPOSED } next;
	if (next == UNKNOWN)
		next = objects_next_definer("syscall") == objects_libc() ? LIBC : INTERPOSED;
	if (next == INTERPOSED)
		return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	return as_libc_result(arch_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

static bool is_readable_or_null(long address, size_t size)
{
	return !address || range_is_readable((void *)address, size);
}

/* Like libc's own functions, it does not block the sample signal. */
static long set_mask(const long a[6])
{
	if (a[0] == SIG_UNBLOCK || a[3] != MASK_SIZE || !range_is_readable((void *)a[1], MASK_SIZE))
		return pass_on(SYS_rt_sigprocmask, a);
	uint64_t bits = *(const uint64_t *)a[1] & ~SAMPLE_BIT;
	return pass_on(SYS_rt_sigprocmask, (long[6]){a[0], (long)&bits, a[2], a[3]});
}

/* A program that resets every signal in this way would be killed by the next sample. */
static long set_action(const long a[6])
{
	struct kernel_action *action = (void *)a[1], *old = (void *)a[2];
	if (a[0] != SAMPLE_SIGNAL || a[3] != MASK_SIZE || !process_is_ours() ||
	    !is_readable_or_null(a[1], sizeof *action) || (old && !page_is_writable(old)))
		return pass_on(SYS_rt_sigaction, a);
	sample_signal_set_other_action(action, old);
	return 0;
}

static long exec(long number, const long a[6])
{
	bool was_prepared = recorder_before_exec();
	long result = pass_on(number, a);
	if (was_prepared)
		recorder_go_on();
	return result;
}

static long fork_with(long number, const long a[6], uint64_t flags)
{
	before_clone(flags);
	long child = pass_on(number, a);
	if (!child)
		after_clone(flags);
	return child;
}

static long watched_call(long number, const long a[6])
{
	switch (number) {
	case SYS_rt_sigprocmask:
		return set_mask(a);
	case SYS_rt_sigaction:
		return set_action(a);
	case SYS_sigaltstack:
		return sigaltstack((const stack_t *)a[0], (stack_t *)a[1]);
	case SYS_mlockall:
		return mlockall((int)a[0]);
	case SYS_execve:
	case SYS_execveat:
		return exec(number, a);
	case SYS_exit_group:
		recorder_before_exit((int)a[0]);
		return pass_on(number, a);
#ifdef SYS_fork
	case SYS_fork:
		return fork_with(number, a, 0);
#endif
	case SYS_clone:
		return fork_with(number, a, a[0]);
	case CLONE3:
		return range_is_readable((void *)a[0], 8) ? fork_with(number, a, *(uint64_t *)a[0])
							  : pass_on(number, a);
	default: {
		struct rights_change change = rights_before(number, a);
		return rights_after(change, pass_on(number, a));
	}
	}
}

/* A call that comes back on another stack, or twice on this one, must not return through us. */
static bool switches_stack(long number, long first, long second)
{
#ifdef SYS_vfork
	if (number == SYS_vfork)
		return true;
#endif
	if (number == SYS_clone)
		return second || first & CLONE_VM;
	const uint64_t *arguments = (const uint64_t *)first;
	return number == SYS_rt_sigreturn ||
	       (number == CLONE3 && range_is_readable(arguments, 8 * (CLONE3_STACK + 1)) &&
		(arguments[CLONE3_STACK] || arguments[0] & CLONE_VM));
}

__attribute__((noinline)) static long call(long number, long a, long b, long c, long d, long e,
					   long f)
{
	const long arguments[6] = {a, b, c, d, e, f};
	return recorder_is_on ? watched_call(number, arguments) : pass_on(number, arguments);
}

/* Variadic arguments of this kind are passed as fixed ones are, which allows the tail call. */
HOOK long hooked_syscall(long number, long a, long b, long c, long d, long e,
			 long f) __asm__("syscall");

HOOK long hooked_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (!switches_stack(number, a, b))
		return call(number, a, b, c, d, e, f);
	before_clone(CLONE_FILES | (number == SYS_clone ? a : 0));
	return ((__typeof__(hooked_syscall) *)NEXT(syscall))(number, a, b, c, d, e, f);
}
