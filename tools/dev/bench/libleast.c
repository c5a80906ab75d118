/*
 * Preloaded, this is the least that a recorder can add to a short process or thread: it creates
 * one file of a page, and gives each new thread a timer on its CPU clock.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The benchmark has one thread at a time. */
static void *(*next_routine)(void *);

__attribute__((constructor)) static void create_file(void)
{
	char name[32], page[4096] = {0};
	snprintf(name, sizeof name, "%d.least", getpid());
	int fd = open(name, O_WRONLY | O_CREAT, 0600);
	if (write(fd, page, sizeof page) < 0 || close(fd))
		_exit(1);
}

static void *run_with_timer(void *argument)
{
	int timer;
	struct sigevent delivery = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
	struct itimerspec times = {{0, 1000000}, {0, 1000000}};
	if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &delivery, &timer) ||
	    syscall(SYS_timer_settime, timer, 0, &times, NULL))
		_exit(1);
	void *result = next_routine(argument);
	syscall(SYS_timer_delete, timer);
	return result;
}

int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
		   void *argument)
{
	static __typeof__(pthread_create) *next;
	next = next ?: dlsym(RTLD_NEXT, "pthread_create");
	next_routine = routine;
	return next(handle, attributes, run_with_timer, argument);
}
