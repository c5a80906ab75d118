#include "engine/host/call_kinds.h"

#include <fcntl.h>
#include <linux/futex.h>

#include "base/sys.h"

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

static int futex_command(const struct call *call)
{
	return call->arguments[1] & FUTEX_CMD_MASK;
}

bool call_has_restart_block(const struct call *call)
{
	switch (call->number) {
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_nanosleep:
		return true;
	case SYS_clock_nanosleep:
		return !(call->arguments[1] & TIMER_ABSTIME);
	case SYS_futex:
		return futex_command(call) == FUTEX_WAIT && call->arguments[3];
	default:
		return false;
	}
}

static bool blocks(long fd)
{
	struct stat status;
	long flags = sys(SYS_fcntl, fd, F_GETFL);
	return flags >= 0 && !(flags & O_NONBLOCK) && sys(SYS_fstat, fd, &status) == 0 &&
	       !S_ISREG(status.st_mode);
}

bool call_may_sleep(const struct call *call)
{
	switch (call->number) {
#ifdef SYS_poll
	case SYS_poll:
	case SYS_select:
	case SYS_epoll_wait:
	case SYS_pause:
#endif
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_flock:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_msgrcv:
		return true;
	case SYS_futex:
		return futex_command(call) == FUTEX_WAIT ||
		       futex_command(call) == FUTEX_WAIT_BITSET;
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendfile:
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
		return blocks(call->arguments[0]);
	default:
		return false;
	}
}
