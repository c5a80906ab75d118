/*
 * Threads that libc starts to call a SIGEV_THREAD function. Its one argument is the host's, so each
 * such function gets a stub of its own, which makes the thread known first.
 */
#include <aio.h>
#include <mqueue.h>
#include <netdb.h>

#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"
#include "hooks/musl.h"
#include "self/process.h"

typedef void notify_function(union sigval);

#define EIGHT(each, n)                                                                             \
	each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define EACH_STUB(each)                                                                            \
	EIGHT(each, 0)                                                                             \
	EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03) EIGHT(each, 04) EIGHT(each, 05)

enum { STUBS = 48, THREAD_START_NS = 250000 };

LARGE static notify_function *_Atomic functions[STUBS];

static void notify(union sigval value, size_t index)
{
	struct thread *thread = !current_thread && process_is_ours() ? threads_take() : NULL;
	if (thread) {
		/* libc may call the function again in the same thread, whose time is logged. */
		thread->is_new = clock_ns(CLOCK_THREAD_CPUTIME_ID) < THREAD_START_NS;
		recorder_begin_thread(thread, (uint64_t)__builtin_dwarf_cfa());
	}
	functions[index](value);
}

#define DEFINE_STUB(index)                                                                         \
	static void stub_##index(union sigval value)                                               \
	{                                                                                          \
		notify(value, index);                                                              \
	}
#define LIST_STUB(index) stub_##index,

EACH_STUB(DEFINE_STUB)

static notify_function *const stubs[STUBS] = {EACH_STUB(LIST_STUB)};

static void redirect(struct sigevent *event)
{
	if (!recorder_is_on || event->sigev_notify != SIGEV_THREAD || !event->sigev_notify_function)
		return;
	process.threaded = true;
	notify_function *wanted = event->sigev_notify_function;
	for (size_t i = 0; i < STUBS && wanted != stubs[i]; i++) {
		notify_function *found = NULL;
		if (atomic_compare_exchange_strong(&functions[i], &found, wanted) ||
		    found == wanted) {
			event->sigev_notify_function = stubs[i];
			return;
		}
	}
}

static struct sigevent *redirected(const struct sigevent *event, struct sigevent *copy)
{
	if (!range_is_readable(event, sizeof *event) || event->sigev_notify != SIGEV_THREAD)
		return (struct sigevent *)event;
	*copy = *event;
	redirect(copy);
	return copy;
}

HOOK int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	struct sigevent copy;
	bool has_event = range_is_readable(event, sizeof *event);
	/* We are in an emulator such as qemu-user, and the program in it has a recorder too. */
	if (has_event && event->sigev_notify == SIGEV_THREAD_ID &&
	    event->sigev_value.sival_int == TIMER_MARK)
		recorder_hand_over();
	int result = NEXT(timer_create)(clock, redirected(event, &copy), timer);
	/* A glibc that keeps a thread for each such timer installs its own handler here. */
	if (has_event && event->sigev_notify == SIGEV_THREAD && recorder_is_on)
		sample_signal_reinstall();
	return result;
}

HOOK int mq_notify(mqd_t queue, const struct sigevent *event)
{
	struct sigevent copy;
	if (range_is_readable(event, sizeof *event) && event->sigev_notify == SIGEV_THREAD)
		before_cancellation_by_libc();
	return NEXT(mq_notify)(queue, redirected(event, &copy));
}

HOOK int getaddrinfo_a(int mode, struct gaicb *list[], int count, struct sigevent *event)
{
	struct sigevent copy;
	process.threaded = true;
	return NEXT(getaddrinfo_a)(mode, list, count, redirected(event, &copy));
}

/* libc reads the event from the request when that completes, so it has to change in place. */
static void *submitted(void *request)
{
	process.threaded = true;
	before_cancellation_by_libc();
	if (request)
		redirect(&((struct aiocb *)request)->aio_sigevent);
	return request;
}

#define AIO_HOOKS(size)                                                                            \
	HOOK int aio_read##size(struct aiocb##size *request)                                       \
	{                                                                                          \
		return NEXT(aio_read##size)(submitted(request));                                   \
	}                                                                                          \
	HOOK int aio_write##size(struct aiocb##size *request)                                      \
	{                                                                                          \
		return NEXT(aio_write##size)(submitted(request));                                  \
	}                                                                                          \
	HOOK int aio_fsync##size(int operation, struct aiocb##size *request)                       \
	{                                                                                          \
		return NEXT(aio_fsync##size)(operation, submitted(request));                       \
	}                                                                                          \
	HOOK int lio_listio##size(int mode, struct aiocb##size *const list[], int count,           \
				  struct sigevent *event)                                          \
	{                                                                                          \
		struct sigevent copy;                                                              \
		for (int i = 0; i < count; i++)                                                    \
			submitted(list[i]);                                                        \
		return NEXT(lio_listio##size)(mode, list, count, redirected(event, &copy));        \
	}

AIO_HOOKS()
AIO_HOOKS(64)
