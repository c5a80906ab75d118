/* The ways in which the host starts and names a thread. */
#include <threads.h>

#include "engine/control.h"
#include "engine/engine.h"
#include "engine/host/confinement.h"
#include "engine/recorder.h"
#include "hooks/hook.h"
#include "hooks/task_limit.h"
#include "init.h"
#include "self/process.h"

/* It ends in a tail call, and so leaves no frame behind. */
static void *run_thread(void *argument)
{
	struct thread *thread = argument;
	void *(*routine)(void *) = thread->routine;
	argument = thread->argument;
	recorder_begin_thread(thread, (uint64_t)__builtin_dwarf_cfa());
	return routine(argument);
}

static struct thread *prepare(void *routine, void *argument)
{
	/* Another library's constructor may start a thread before ours has run. */
	init_once();
	if (!process.threaded)
		confinement_before_first_thread();
	process.threaded = true;
	struct thread *thread = recorder_is_on && process_is_ours() ? threads_take() : NULL;
	if (thread) {
		thread->routine = routine;
		thread->argument = argument;
		thread->is_new = true;
	}
	return thread;
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
			void *(*routine)(void *), void *argument)
{
	struct thread *thread = prepare(routine, argument);
	if (!thread)
		return NEXT(pthread_create)(handle, attributes, routine, argument);
	int error = WITH_ROOM_FOR_TASK(NEXT(pthread_create)(handle, attributes, run_thread, thread),
				       result == EAGAIN);
	if (error)
		threads_give_back(thread);
	return error;
}

/* An int and a pointer are returned in the same register. */
HOOK int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
	struct thread *thread = prepare(routine, argument);
	if (!thread)
		return NEXT(thrd_create)(handle, routine, argument);
	int status = WITH_ROOM_FOR_TASK(NEXT(thrd_create)(handle, (void *)run_thread, thread),
					result != thrd_success);
	if (status != thrd_success)
		threads_give_back(thread);
	return status;
}

HOOK int pthread_setname_np(pthread_t handle, const char *name)
{
	if (handle == pthread_self())
		control_before_renaming();
	int error = NEXT(pthread_setname_np)(handle, name);
	note_renaming();
	return error;
}
