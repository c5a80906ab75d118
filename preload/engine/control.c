#include "engine/control.h"

#include "base/sys.h"
#include "engine/cpu/perf.h"
#include "engine/engine.h"
#include "engine/recorder.h"
#include "engine/wall/wall.h"
#include "engine/window.h"
#include "self/process.h"

static void open_window(struct recorder_call *call)
{
	/* Wall time must know the caller's clocks at both ends of the window. */
	engines_flush_thread(call->thread);
	window_set_wanted(true);
}

/* The window remembers one opening only, so no sample may wait in a ring for the next. */
static void close_window(struct recorder_call *call)
{
	window_set_wanted(false);
	threads_visit(call->thread, engines_flush_thread);
}

bool control_set_wanted(bool wanted)
{
	return window_is_wanted() == wanted ||
	       recorder_call(wanted ? open_window : close_window, NULL);
}

static void leave_batches(struct recorder_call *call)
{
	struct thread *thread = call->thread;
	engines_flush_thread(thread);
	if (thread->cpu.perf.ring_size)
		cpu_perf_open(thread, process_period_ns());
}

/*
 * A sample gets the label that its thread has when it is written. So those in a ring are written
 * first, and the thread has to earn batches again, by keeping one label for long enough.
 */
void control_set_label(const char *label)
{
	struct thread *thread = current_thread;
	if (!thread || label_is(&thread->log.given_label, label))
		return;
	thread->cpu.history.streak = 0;
	atomic_signal_fence(memory_order_seq_cst);
	if (thread->cpu.perf.ring_size || wall_holds_wait(thread))
		recorder_call(leave_batches, NULL);
	label_set(&thread->log.given_label, label);
}
