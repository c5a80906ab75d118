#include "engine/control.h"

#include <string.h>

#include "engine/engine.h"
#include "engine/label_time.h"
#include "engine/recorder.h"
#include "engine/remote_switch.h"
#include "engine/window.h"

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
	return (window_is_wanted() == wanted && !remote_switch_has_news()) ||
	       recorder_call(wanted ? open_window : close_window, NULL);
}

static void write_held_samples(struct recorder_call *call)
{
	engines_before_label(call->thread);
}

void control_before_renaming(void)
{
	if (current_thread && engines_label_changes(current_thread))
		recorder_call(write_held_samples, NULL);
}

void control_set_label(const char *label)
{
	struct thread *thread = current_thread;
	if (!thread || !strcmp(label_text(&thread->log.given_label), label))
		return;
	control_before_renaming();
	label_time_change(thread);
	label_set(&thread->log.given_label, label);
}
