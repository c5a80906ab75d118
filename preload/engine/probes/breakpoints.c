#include "engine/probes/breakpoints.h"

#include <link.h>
#include <linux/hw_breakpoint.h>

#include "base/arch.h"
#include "base/lock.h"
#include "base/sys.h"
#include "self/libc.h"

static struct lock lock;
LARGE static struct breakpoint table[MAX_BREAKPOINTS];
static uint64_t last_serial;

uint64_t breakpoint_serial(size_t slot)
{
	return __atomic_load_n(&table[slot].serial, __ATOMIC_ACQUIRE);
}

bool breakpoint_get(size_t slot, struct breakpoint *copy)
{
	if (!lock_wait(&lock))
		return false;
	*copy = table[slot];
	lock_release(&lock);
	return copy->role != BREAKPOINT_FREE;
}

static void store(size_t slot, const struct breakpoint *breakpoint)
{
	struct breakpoint next = *breakpoint;
	next.serial = next.role == BREAKPOINT_FREE ? 0 : ++last_serial;
	table[slot] = next;
}

void breakpoint_replace(size_t slot, uint64_t serial, const struct breakpoint *breakpoint)
{
	if (!lock_wait(&lock))
		return;
	if (table[slot].serial == serial)
		store(slot, breakpoint);
	lock_release(&lock);
}

/* Puts the breakpoint in the first slot that has this role. */
static bool take_over(enum breakpoint_role role, const struct breakpoint *breakpoint)
{
	size_t slot = 0;
	if (!lock_wait(&lock))
		return false;
	while (slot < MAX_BREAKPOINTS && table[slot].role != role)
		slot++;
	if (slot < MAX_BREAKPOINTS)
		store(slot, breakpoint);
	lock_release(&lock);
	return slot < MAX_BREAKPOINTS;
}

bool breakpoint_add(const struct breakpoint *breakpoint)
{
	return take_over(BREAKPOINT_FREE, breakpoint) || take_over(BREAKPOINT_LOADER, breakpoint);
}

void breakpoints_watch_loader(bool wanted)
{
	if (!wanted)
		take_over(BREAKPOINT_LOADER, &(struct breakpoint){0});
	else if (!breakpoints_of(NULL))
		take_over(BREAKPOINT_FREE,
			  &(struct breakpoint){.role = BREAKPOINT_LOADER,
					       .runtime_addr = loader_state()->r_brk});
}

size_t breakpoints_of(const struct probe *probe)
{
	struct breakpoint each;
	size_t count = 0;
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		count += breakpoint_get(slot, &each) && each.probe == probe;
	return count;
}

bool breakpoints_are_in(const struct probe *probe, uint64_t object)
{
	struct breakpoint each;
	for (size_t slot = 0; slot < MAX_BREAKPOINTS; slot++)
		if (breakpoint_get(slot, &each) && each.probe == probe && each.object == object)
			return true;
	return false;
}

void breakpoints_after_fork(void)
{
	lock_reset(&lock);
}

struct perf_event_attr probe_attr(uint64_t runtime_addr)
{
	return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = runtime_addr,
					.bp_len = sizeof(long),
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_REGS_USER,
					.sample_regs_user = arch.perf_register_mask};
}
