/* dlclose. dlopen is left alone, because it looks at who called it. */
#include <dlfcn.h>

#include "capture/names/save_names.h"
#include "engine/engine.h"
#include "engine/recorder.h"
#include "hooks/hook.h"
#include "self/own_modules.h"
#include "self/record.h"

static void flush(struct recorder_call *call)
{
	engines_flush_thread(call->thread);
	/* The names of a deleted library can be saved only while it is mapped. */
	save_wanted_names(&own_log);
}

static void sweep(struct recorder_call *call)
{
	modules_sweep(&own_target, record_unload);
	engines_after_unload(call->thread);
}

HOOK int dlclose(void *handle)
{
	if (!recorder_is_on)
		return NEXT(dlclose)(handle);
	recorder_call(flush, NULL);
	modules_begin_unload();
	int result = NEXT(dlclose)(handle);
	modules_end_unload();
	recorder_call(sweep, NULL);
	return result;
}
