#include "capture/runtimes/state.h"

#include "base/sys.h"
#include "base/text.h"

struct runtimes *runtimes_of(struct target *target)
{
	struct runtimes *known = target->runtimes, *made = known ? NULL : map_memory(sizeof *made);
	if (made && !atomic_compare_exchange_strong(&target->runtimes, &known, made))
		unmap_memory(made, sizeof *made);
	return target->runtimes;
}

void runtimes_report(struct target *target, enum log_language language,
		     enum log_runtime_status status, const char *name)
{
	struct runtimes *runtimes = runtimes_of(target);
	if (!runtimes)
		return;
	struct runtime_report *report = &runtimes->reports[language];
	report->status = status;
	FORMAT(report->name, "%s", name);
	report->revision++;
}
