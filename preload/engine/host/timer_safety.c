#include "engine/host/timer_safety.h"

#include <fcntl.h>

#include "base/arch.h"
#include "base/sys.h"
#include "engine/host/call_context.h"
#include "self/private_fds.h"
#include "self/process.h"
#include "self/record.h"

static enum timer_safety safety;
static atomic_bool has_interrupted;

/* A nohz_full CPU adds user time when a thread enters the kernel, where a tick may then see it. */
static long has_tickless_cpus(void *unused)
{
	(void)unused;
	char first = 0;
	long fd = sys(SYS_openat, AT_FDCWD, "/sys/devices/system/cpu/nohz_full",
		      O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	sys(SYS_read, fd, &first, 1);
	sys(SYS_close, fd);
	return first >= '0' && first <= '9';
}

static enum timer_safety find_safety(void)
{
	if (process_is_in_gvisor())
		return CALLS_CAN_RESUME ? TIMERS_NEED_RESTART : TIMERS_UNSAFE;
	if (process_kernel_version() >= arch.safe_timers_since)
		return TIMERS_SAFE;
	return with_private_fds(has_tickless_cpus, NULL) > 0 ? TIMERS_UNSAFE
							     : TIMERS_SAFE_IN_USER_TIME;
}

void timer_safety_start(void)
{
	safety = find_safety();
	if (safety == TIMERS_SAFE || !log_lock())
		return;
	if (safety == TIMERS_SAFE_IN_USER_TIME)
		log_add_flags(LOG_FLAG_USER_TIME_ONLY);
	else if (safety == TIMERS_UNSAFE && timers_are_allowed())
		log_add_flags(LOG_FLAG_OLD_TIMERS);
	log_unlock();
}

enum timer_safety timer_safety(void)
{
	return safety;
}

bool timers_are_allowed(void)
{
	return (safety != TIMERS_UNSAFE && !has_interrupted) ||
	       process.settings.engine == ENGINE_TIMER;
}

/* Go interrupts its own system calls all the time, and repeats them. */
void timers_note_interruption(void)
{
	if (own_log.header.flags & LOG_FLAG_GO || !log_lock())
		return;
	has_interrupted = true;
	log_add_flags(LOG_FLAG_OLD_TIMERS);
	log_unlock();
}
