#include "engine/host/locked_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/own_memory.h"
#include "base/sys.h"
#include "capture/modules/mappings.h"
#include "engine/recorder.h"
#include "self/private_fds.h"
#include "self/process.h"
#include "self/record.h"

struct request {
	int flags;
	long result;
	uint64_t host_bytes;
	bool locks;
};

struct range {
	uint64_t start, end;
};

static void visit_ours(void (*visit)(void *context, uint64_t start, uint64_t end), void *context)
{
	extern const char __ehdr_start[] __attribute__((visibility("hidden")));
	extern const char _end[] __attribute__((visibility("hidden")));
	visit(context, (uint64_t)__ehdr_start, (uint64_t)_end);
	for (const struct log_writer *log = &own_log; log; log = log->pool.log)
		if (log->file.bytes)
			visit(context, (uint64_t)log->file.bytes,
			      (uint64_t)log->file.bytes + log->file.mapped);
	own_memory_visit(visit, context);
}

struct search {
	uint64_t from;
	struct range first; /* of ours that ends after from */
};

static void find_first(void *context, uint64_t start, uint64_t end)
{
	struct search *search = context;
	end = round_up(end, process.page_size);
	if (end > search->from && start < search->first.start)
		search->first = (struct range){start, end};
}

/* The kernel merges neighbours, so one mapping may be partly ours. */
static void take_hosts_parts(void *context, const struct mapping *mapping)
{
	struct request *request = context;
	for (uint64_t at = mapping->start; at < mapping->end;) {
		struct search search = {at, {mapping->end, mapping->end}};
		visit_ours(find_first, &search);
		uint64_t size = search.first.start - MIN(search.first.start, at);
		request->host_bytes += size;
		/* Like mlockall, this passes over pages that cannot be read in. */
		if (size && request->locks)
			sys(SYS_mlock2, at, size, request->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
		at = search.first.end;
	}
}

static long lock_hosts_memory(void *argument)
{
	struct request *request = argument;
	struct rlimit limit = {0};
	sys(SYS_prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
	if (mappings_visit_all("/proc/self", take_hosts_parts, request) < 0 ||
	    request->host_bytes > limit.rlim_cur)
		return -ENOMEM;
	long result = request->flags & MCL_FUTURE ? sys(SYS_mlockall, request->flags & ~MCL_CURRENT)
		      : future_memory_is_locked	  ? sys(SYS_munlockall)
						  : 0;
	request->locks = true;
	return result ?: mappings_visit_all("/proc/self", take_hosts_parts, request);
}

static void unlock(void *context, uint64_t start, uint64_t end)
{
	(void)context;
	sys(SYS_munlock, start, end - start);
}

static void leave_ours_out(struct recorder_call *call)
{
	struct request *request = call->argument;
	if (!log_lock())
		return;
	if (request->result == -ENOMEM)
		request->result = with_private_fds(lock_hosts_memory, request) ? -ENOMEM : 0;
	else
		visit_ours(unlock, NULL);
	if (!request->result)
		future_memory_is_locked = request->flags & MCL_FUTURE;
	log_unlock();
}

long locked_memory_after_mlockall(int flags, long result)
{
	struct request request = {.flags = flags, .result = result};
	if (!result || result == -ENOMEM)
		recorder_call(leave_ours_out, &request);
	return request.result;
}
