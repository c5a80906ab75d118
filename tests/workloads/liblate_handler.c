/* A glibc whose first timer with a thread installs a handler for signal 32, past any hook. */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

static void ignore(int number)
{
	(void)number;
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	long (*call)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	__typeof__(timer_create) *next = dlsym(RTLD_NEXT, "timer_create");
	void *action[4]; /* the kernel's form, which begins with the handler */
	call(SYS_rt_sigaction, 32, NULL, action, sizeof(uint64_t));
	action[0] = ignore;
	call(SYS_rt_sigaction, 32, action, NULL, sizeof(uint64_t));
	return next(clock, event, timer);
}
