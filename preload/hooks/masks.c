/* The ways to change the signal mask. */
#include "engine/sample_signal.h"
#include "engine/threads.h"
#include "hooks/hook.h"

#define MASK_HOOK(name)                                                                            \
	HOOK int name(int how, const sigset_t *set, sigset_t *old)                                 \
	{                                                                                          \
		return current_thread ? host_view_set_mask(how, set, old, NEXT(name))              \
				      : NEXT(name)(how, set, old);                                 \
	}

MASK_HOOK(sigprocmask)
MASK_HOOK(pthread_sigmask)

static int change_low_bits(int how, unsigned bits)
{
	sigset_t set = {{bits}}, old;
	return sigprocmask(how, &set, &old) ? -1 : (int)*mask_bits(&old);
}

HOOK int sigblock(int bits)
{
	return change_low_bits(SIG_BLOCK, bits);
}

HOOK int sigsetmask(int bits)
{
	return change_low_bits(SIG_SETMASK, bits);
}

HOOK int siggetmask(void)
{
	return change_low_bits(SIG_BLOCK, 0);
}

static int change_one(int how, int number)
{
	sigset_t set = {{0}};
	return sigaddset(&set, number) ?: sigprocmask(how, &set, NULL);
}

HOOK int sighold(int number)
{
	return change_one(SIG_BLOCK, number);
}

HOOK int sigrelse(int number)
{
	return change_one(SIG_UNBLOCK, number);
}
