/* The ways to wait for a signal. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "engine/host/action.h"
#include "engine/sample_signal.h"
#include "engine/threads.h"
#include "hooks/hook.h"

int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t size);
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
// NOLINTNEXTLINE(readability-redundant-declaration): older versions of glibc lack it
int epoll_pwait2(int epoll, struct epoll_event *events, int most, const struct timespec *timeout,
		 const sigset_t *mask);

/* Where the signal is really blocked, a sample may be pending, and would cut the wait short. */
static const sigset_t *without_stale_sample(const sigset_t *mask, sigset_t *copy)
{
	if (!(mask_change(SIG_BLOCK, 0) & SAMPLE_BIT) || !range_is_readable(mask, sizeof(uint64_t)))
		return mask;
	*copy = (sigset_t){{*mask_bits(mask) | SAMPLE_BIT}};
	return copy;
}

/*
 * The handler sees only the mask from before the call. If the signal reaches it at all, the call's
 * own mask lets it in.
 */
#define WAIT_HOOK(name, parameters, ...)                                                           \
	HOOK int name parameters                                                                   \
	{                                                                                          \
		struct thread *thread = current_thread;                                            \
		if (!mask || !thread)                                                              \
			return NEXT(name)(__VA_ARGS__);                                            \
		if (!host_action_has_handler()) {                                                  \
			sigset_t copy;                                                             \
			mask = without_stale_sample(mask, &copy);                                  \
			return NEXT(name)(__VA_ARGS__);                                            \
		}                                                                                  \
		thread->host.waits_unblocked = true;                                               \
		int result = NEXT(name)(__VA_ARGS__);                                              \
		thread->host.waits_unblocked = false;                                              \
		host_view_resume();                                                                \
		return result;                                                                     \
	}

/* clang-format off */
WAIT_HOOK(sigsuspend, (const sigset_t *mask), mask)
WAIT_HOOK(ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		  const sigset_t *mask), fds, count, timeout, mask)
WAIT_HOOK(__ppoll_chk, (struct pollfd *fds, nfds_t count, const struct timespec *timeout,
			const sigset_t *mask, size_t size), fds, count, timeout, mask, size)
WAIT_HOOK(pselect, (int count, fd_set *in, fd_set *out, fd_set *odd,
		    const struct timespec *timeout, const sigset_t *mask),
	  count, in, out, odd, timeout, mask)
WAIT_HOOK(epoll_pwait, (int epoll, struct epoll_event *events, int most, int timeout,
			const sigset_t *mask), epoll, events, most, timeout, mask)
WAIT_HOOK(epoll_pwait2, (int epoll, struct epoll_event *events, int most,
			 const struct timespec *timeout, const sigset_t *mask),
	  epoll, events, most, timeout, mask)
/* clang-format on */

/* libc's own would take the real mask for the host's. */
HOOK int sigpause(int number)
{
	sigset_t mask;
	return sigprocmask(SIG_BLOCK, NULL, &mask) ?: sigdelset(&mask, number) ?: sigsuspend(&mask);
}

static ssize_t after_read(ssize_t result)
{
	if (result > 0 && result % sizeof(struct signalfd_siginfo) == 0)
		host_view_resume();
	return result;
}

/* PostgreSQL wakes its processes with the sample signal, which they take from a signalfd. */
#define READ_HOOK(name, parameters, ...)                                                           \
	HOOK ssize_t name parameters                                                               \
	{                                                                                          \
		if (current_thread && current_thread->host.stepped_aside)                          \
			return after_read(NEXT(name)(__VA_ARGS__));                                \
		return NEXT(name)(__VA_ARGS__);                                                    \
	}

READ_HOOK(read, (int fd, void *buffer, size_t size), fd, buffer, size)
READ_HOOK(__read_chk, (int fd, void *buffer, size_t size, size_t room), fd, buffer, size, room)

static bool may_take_sample(const sigset_t *set)
{
	return current_thread && page_is_readable((uint64_t)set) && *mask_bits(set) & SAMPLE_BIT;
}

/* A sample can be pending only from before the call, so waiting again prolongs nothing. */
static int wait_for_host_signal(const sigset_t *set, siginfo_t *info,
				const struct timespec *timeout)
{
	siginfo_t spare;
	int number;
	info = info ?: &spare;
	do
		number = NEXT(sigtimedwait)(set, info, timeout);
	while (number == SAMPLE_SIGNAL && is_sample_signal(info));
	if (number == SAMPLE_SIGNAL)
		current_thread->host.sends_seen = current_thread->host.sends_begun;
	host_view_resume();
	return number;
}

HOOK int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	return may_take_sample(set) ? wait_for_host_signal(set, info, timeout)
				    : NEXT(sigtimedwait)(set, info, timeout);
}

HOOK int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	return may_take_sample(set) ? wait_for_host_signal(set, info, NULL)
				    : NEXT(sigwaitinfo)(set, info);
}

HOOK int sigwait(const sigset_t *set, int *number)
{
	if (!may_take_sample(set))
		return NEXT(sigwait)(set, number);
	int result;
	do
		result = wait_for_host_signal(set, NULL, NULL);
	while (result < 0 && errno == EINTR);
	if (result < 0)
		return errno;
	*number = result;
	return 0;
}
