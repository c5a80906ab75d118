#include "self/own_tasks.h"

#include <fcntl.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"

struct blocked_walker *own_walker;

bool task_files_start(void)
{
	char expected[48], link[sizeof expected] = {0};
	int tid = sys(SYS_gettid);
	if (!own_walker && !(own_walker = map_memory(sizeof *own_walker)))
		return false;
	task_files_init(&own_walker->files, &own_target, tid);
	FORMAT(expected, "%d/task/%d", own_target.pid, tid);
	sys(SYS_readlinkat, AT_FDCWD, "/proc/thread-self", link, sizeof link - 1);
	return !memcmp(link, expected, strlen(expected) + 1);
}

static void call_visitor(void *visit, int tid)
{
	((void (*)(int))visit)(tid);
}

void task_visit_all(void (*visit)(int tid))
{
	task_files_visit(&own_target, call_visitor, visit);
}
