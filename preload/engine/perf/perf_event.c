#include "engine/perf/perf_event.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/sandbox.h"
#include "engine/host/signal_quota.h"
#include "engine/sample_signal.h"
#include "self/private_fds.h"
#include "self/process.h"

static long direct_signal(int fd, int tid)
{
	return sys(SYS_fcntl, fd, F_SETOWN_EX, (&(struct f_owner_ex){F_OWNER_TID, tid}))
		       ?: sys(SYS_fcntl, fd, F_SETSIG, SAMPLE_SIGNAL)
				  ?: sys(SYS_fcntl, fd, F_SETFL, O_ASYNC);
}

/* Returns the mapping's address. */
static long open_and_map(const struct perf_request *request)
{
	long fd = sys(SYS_perf_event_open, &request->attr, request->tid, -1, -1,
		      PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return fd;
	long result = request->signals ? direct_signal(fd, request->tid) : 0;
	if (!result && request->most_signals)
		result = sys(SYS_ioctl, fd, PERF_EVENT_IOC_REFRESH, request->most_signals);
	if (!result) {
		result = sys(SYS_mmap, 0, process.page_size + request->ring_size,
			     PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		result = result == -EPERM ? PERF_NO_LOCKED_MEMORY : result;
	}
	sys(SYS_close, fd);
	return result;
}

struct attempt {
	const struct perf_request *request;
	long result; /* 0 until it is made */
};

static long make_attempt(void *argument)
{
	struct attempt *attempt = argument;
	return attempt->result = open_and_map(attempt->request);
}

/* A filter may have been installed without our hooks, and perf_event_open is on most deny lists. */
static void beware_of_unseen_filter(void)
{
	if (!process.inherited_filter && !sandbox_is_active && sys(SYS_prctl, PR_GET_SECCOMP) > 0)
		sandbox_forbid(SYS_perf_event_open);
}

long perf_map(struct perf_request *request, struct perf_mapping *mapping)
{
	beware_of_unseen_filter();
	/* A signal raised inside a system call would cut it short. */
	request->attr.exclude_kernel = request->attr.exclude_hv = 1;
	request->attr.size = sizeof request->attr;
	/* Linux 6.16 and 6.17 can hang when a clock event reaches its limit. */
	if (!request->signals || process_kernel_version() == 616 || process_kernel_version() == 617)
		request->most_signals = 0;
	if (request->signals)
		signal_quota_guard_overflow();
	struct attempt attempt = {.request = request};
	long result = with_private_fds(make_attempt, &attempt);
	if (result != attempt.result)
		return result == -EAGAIN || result == -ENOMEM ? PERF_TASK_LIMIT : PERF_NO_THREAD;
	if (sys_failed(result))
		return result;
	*mapping = (struct perf_mapping){(struct perf_event_mmap_page *)result, request->ring_size};
	return 0;
}

void perf_unmap(struct perf_mapping *mapping)
{
	if (mapping->page)
		sys(SYS_munmap, mapping->page, process.page_size + mapping->ring_size);
	*mapping = (struct perf_mapping){0};
}

long perf_is_refused(void)
{
	struct perf_event_attr too_short = {.size = 1};
	long result = sys(SYS_perf_event_open, &too_short, 0, -1, -1, 0);
	return result == -E2BIG ? 0 : result;
}
