#include "engine/perf/ring_event.h"

#include "abi/counters.h"
#include "base/sandbox.h"
#include "base/sys.h"
#include "self/own_target.h"
#include "self/process.h"

long ring_event_open(struct ring_event *ring, const struct perf_event_attr *attr, int tid,
		     size_t pages)
{
	struct perf_request request = {*attr, tid, pages * process.page_size, .signals = true};
	ring->reader = (struct perf_reader){0};
	return perf_map(&request, &ring->perf);
}

long ring_event_try(const struct perf_event_attr *attr)
{
	struct perf_request request = {.attr = *attr};
	struct perf_mapping mapping = {0};
	request.attr.disabled = 1;
	long error = perf_map(&request, &mapping);
	perf_unmap(&mapping);
	return error;
}

void ring_event_close(struct ring_event *ring)
{
	perf_unmap(&ring->perf);
}

bool ring_event_look(struct ring_event *ring)
{
	if (!ring->perf.page)
		return false;
	perf_reader_start(&ring->reader, ring->perf.page, ring->perf.ring_size);
	return !ring_event_is_at_last(ring);
}

bool ring_event_next(struct ring_event *ring, struct perf_record *record)
{
	if (!ring->perf.page || !ring->reader.page)
		return false;
	if (perf_reader_next(&ring->reader, record))
		return true;
	perf_reader_release(&ring->reader);
	return false;
}

const char *ring_event_refusal(long error)
{
	if (error == PERF_NO_LOCKED_MEMORY)
		return "the locked-memory limit allows no further perf event; raise ulimit -l";
	if (error == PERF_TASK_LIMIT)
		return "the limit on threads left psamp none to open perf events in; raise ulimit -u";
	if (error == PERF_NO_THREAD)
		return "psamp was not allowed to start the thread that opens perf events";
	return counter_refusal((int)-error, process.inherited_filter || sandbox_is_active);
}

bool stack_of_address(uint64_t runtime_addr, struct stack *stack)
{
	const struct module *module = own_module_at(runtime_addr, false);
	bool is_hosts = module && !module->is_ours;
	if (is_hosts) {
		stack->frames[0] = frame_in(module, runtime_addr);
		stack->depth = 1;
		stack->complete = stack->has_generated_code = stack->is_inferred = false;
	}
	return is_hosts;
}
