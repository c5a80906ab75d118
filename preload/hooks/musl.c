/*
 * These hooks have a symbol version that glibc lacks. So its loader binds no ordinary reference to
 * them, while musl's ignores versions.
 */
#include "hooks/musl.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"
#include "self/libc.h"
#include "self/own_target.h"

typedef int main_function(int argc, char **argv, char **envp);

int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end);

static main_function *host_main;

/* musl tells its exit handlers no status, and its own calls of exit pass by our hook. */
static int exit_status;
static bool has_exit_status;

static int note_exit(int status)
{
	has_exit_status = true;
	return exit_status = status;
}

HOOK void exit(int status)
{
	NEXT(exit)(note_exit(status));
	__builtin_unreachable();
}

void end_musl_program(void)
{
	if (has_exit_status)
		recorder_before_exit(exit_status);
	else
		recorder_before_some_exit();
}

/* musl would pass the kernel's environment, which lacks what we hand down to children. */
static int run_main(int argc, char **argv, char **envp)
{
	own_target.roots.libc_start = (uint64_t)__builtin_return_address(0);
	return note_exit(host_main(argc, argv, recorder_is_on ? environ : envp));
}

HOOK int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
			   void *loader_fini, void *stack_end)
{
	libc_note_arguments(argv);
	host_main = main;
	return NEXT(__libc_start_main)(run_main, argc, argv, init, fini, loader_fini, stack_end);
}

static const sigset_t *without_sample_signal(int how, const sigset_t *set, sigset_t *copy)
{
	if (libc()->filters_masks || !recorder_is_on || !set || how == SIG_UNBLOCK)
		return set;
	*mask_bits(copy) = *mask_bits(set) & ~SAMPLE_BIT;
	return copy;
}

HOOK int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;
	return NEXT(pthread_sigmask)(how, without_sample_signal(how, set, &copy), old);
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	sigset_t copy;
	return NEXT(sigprocmask)(how, without_sample_signal(how, set, &copy), old);
}

static void *cancel_self(void *unused)
{
	pthread_cancel(pthread_self());
	return unused;
}

/* libc installs its handler only once, so we have that happen where our hook sees it. */
void before_cancellation_by_libc(void)
{
	enum { LIBC_SIGNALS = 7 };
	static atomic_bool is_done;
	if (!libc()->cancels_own_threads || !recorder_is_on || is_done)
		return;
	pthread_t thread;
	int state, saved_errno = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	uint64_t mask = mask_change(SIG_BLOCK, ~(LIBC_SIGNALS * SIGNAL_BIT(32)));
	is_done = !NEXT(pthread_create)(&thread, NULL, cancel_self, NULL) &&
		  !NEXT(pthread_join)(thread, NULL);
	mask_change(SIG_SETMASK, mask);
	pthread_setcancelstate(state, NULL);
	errno = saved_errno;
}
