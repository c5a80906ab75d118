#include "profile/quality/hidden_waits.h"

#include <fnmatch.h>

static const struct {
	const char *tasks, *functions, *remedy;
} schedulers[] = {
	{"goroutines", "runtime.@(goexit|mstart|schedule|findRunnable)?(.abi0)",
	 "for those, use Go's block profile or go tool trace"},
	{"coroutines", "py::@(BaseEventLoop._run_once|Runner.run)",
	 "for those, time each await, or use pyinstrument"},
	{"greenlets", "py::Hub.run",
	 "for those, time each call, or use gevent.util.print_run_info"},
	{"virtual threads", "@(java.lang.VirtualThread|jdk.internal.vm.Continuation).*",
	 "for those, use jcmd PID Thread.dump_to_file, or Flight Recorder"},
	{"coroutines", "kotlinx.coroutines.*", "for those, use kotlinx-coroutines-debug"},
	{"async functions", "node::SpinEventLoop*", "for those, time each await"},
	{"async tasks", "?(<)tokio::runtime::*", "for those, use tokio-console"},
};

void note_hidden_waits(struct profile *profile)
{
	if (!profile_is_wall_time(profile))
		return;
	for (size_t i = 0; i < COUNT_OF(schedulers); i++) {
		for (size_t k = 0; k < profile->functions.count; k++) {
			if (fnmatch(schedulers[i].functions, profile->functions.at[k].name,
				    FNM_EXTMATCH))
				continue;
			notices_warn(&profile->notices, "hidden-waits",
				     error_with_remedy(schedulers[i].remedy,
						       "the waits of %s do not show: while they "
						       "wait, their threads look idle",
						       schedulers[i].tasks));
			break;
		}
	}
}
