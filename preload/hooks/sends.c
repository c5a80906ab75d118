#include "hooks/sends.h"

#include "engine/handler.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "hooks/hook.h"
#include "self/process.h"

/* A running thread has no sample pending, so a signal to oneself is safe. */
static struct thread *find_other(pthread_t handle, uint32_t tid)
{
	struct thread *thread;
	for (size_t index = 0; (thread = threads_next(&index));)
		if (thread->started && (thread->handle == handle || thread->log.tid == tid))
			return thread == current_thread ? NULL : thread;
	return NULL;
}

long send_to_thread(int pid, int tid, int number)
{
	struct thread *target =
		number == SAMPLE_SIGNAL && pid == process.pid ? find_other(0, tid) : NULL;
	if (target)
		handler_begin_send(target);
	long result = arch_syscall(SYS_tgkill, pid, tid, number, 0, 0, 0);
	if (target)
		handler_end_send(target);
	return result;
}

// NOLINTNEXTLINE(readability-redundant-declaration): older versions of glibc lack it
int tgkill(pid_t pid, pid_t tid, int number);

HOOK int tgkill(pid_t pid, pid_t tid, int number)
{
	return as_libc_result(send_to_thread(pid, tid, number));
}

/* Programs built for older versions expect ESRCH for a thread that has ended: they keep libc's. */
__asm__(".symver pthread_kill, pthread_kill@@@GLIBC_2.34");

HOOK int pthread_kill(pthread_t handle, int number)
{
	struct thread *target = number == SAMPLE_SIGNAL ? find_other(handle, 0) : NULL;
	if (target)
		handler_begin_send(target);
	int result = NEXT(pthread_kill)(handle, number);
	if (target)
		handler_end_send(target);
	return result;
}
