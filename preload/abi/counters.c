#include "abi/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>

#include "abi/typed_text.h"

/* The least periods, for what happens at most instructions, at some, and seldom. */
enum { COMMON = 100000, OCCASIONAL = 10000, RARE = 1000 };

#define HARDWARE(id, least) COUNTER_HARDWARE, least, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define CACHE(cache, operation, result, least)                                                     \
	COUNTER_HARDWARE, least, PERF_TYPE_HW_CACHE,                                               \
		PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |            \
			PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define FAULTS(bits) COUNTER_FAULTS, 1, PERF_TYPE_SOFTWARE, bits
#define IN_KERNEL(id) COUNTER_IN_KERNEL, 1, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

const struct counter counter_table[] = {
	{"page-faults", "faults", "minor and major page faults",
	 FAULTS(FAULTS_MINOR | FAULTS_MAJOR)},
	{"minor-faults", "", "page faults served from memory", FAULTS(FAULTS_MINOR)},
	{"major-faults", "", "page faults that waited for a disk", FAULTS(FAULTS_MAJOR)},
	{"context-switches", "cs", "switches to another thread", IN_KERNEL(CONTEXT_SWITCHES)},
	{"cpu-migrations", "migrations", "moves to another CPU", IN_KERNEL(CPU_MIGRATIONS)},
	{"cycles", "cpu-cycles", "processor cycles", HARDWARE(CPU_CYCLES, COMMON)},
	{"instructions", "", "instructions retired", HARDWARE(INSTRUCTIONS, COMMON)},
	{"cache-references", "", "accesses to the last-level cache",
	 HARDWARE(CACHE_REFERENCES, OCCASIONAL)},
	{"cache-misses", "", "misses in the last-level cache", HARDWARE(CACHE_MISSES, RARE)},
	{"branches", "branch-instructions", "branches retired",
	 HARDWARE(BRANCH_INSTRUCTIONS, OCCASIONAL)},
	{"branch-misses", "", "mispredicted branches", HARDWARE(BRANCH_MISSES, RARE)},
	{"ref-cycles", "", "cycles at a fixed frequency", HARDWARE(REF_CPU_CYCLES, COMMON)},
	{"bus-cycles", "", "bus cycles", HARDWARE(BUS_CYCLES, OCCASIONAL)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", "cycles stalled while issuing",
	 HARDWARE(STALLED_CYCLES_FRONTEND, COMMON)},
	{"stalled-cycles-backend", "idle-cycles-backend", "cycles stalled while retiring",
	 HARDWARE(STALLED_CYCLES_BACKEND, COMMON)},
	{"L1-dcache-loads", "", "loads of data", CACHE(L1D, READ, ACCESS, COMMON)},
	{"L1-dcache-load-misses", "", "loads that missed the first-level cache",
	 CACHE(L1D, READ, MISS, RARE)},
	{"L1-dcache-stores", "", "stores of data", CACHE(L1D, WRITE, ACCESS, COMMON)},
	{"L1-icache-load-misses", "", "misses in the instruction cache",
	 CACHE(L1I, READ, MISS, RARE)},
	{"LLC-loads", "", "loads that reached the last-level cache", CACHE(LL, READ, ACCESS, RARE)},
	{"LLC-load-misses", "", "loads that missed the last-level cache",
	 CACHE(LL, READ, MISS, RARE)},
	{"LLC-stores", "", "stores that reached the last-level cache",
	 CACHE(LL, WRITE, ACCESS, RARE)},
	{"LLC-store-misses", "", "stores that missed the last-level cache",
	 CACHE(LL, WRITE, MISS, RARE)},
	{"dTLB-loads", "", "loads through the data TLB", CACHE(DTLB, READ, ACCESS, COMMON)},
	{"dTLB-load-misses", "", "loads that missed the data TLB", CACHE(DTLB, READ, MISS, RARE)},
	{"dTLB-store-misses", "", "stores that missed the data TLB",
	 CACHE(DTLB, WRITE, MISS, RARE)},
	{"iTLB-load-misses", "", "misses in the instruction TLB", CACHE(ITLB, READ, MISS, RARE)},
	{.name = ""},
};

static bool is_called(const char *known, const char *name, size_t length)
{
	return length && typed_find(known, (struct typed_text){name, name + length}) == 0;
}

static bool parse_raw(const char *name, size_t length, struct counter *counter)
{
	size_t first = length > 3 && !memcmp(name, "r0x", 3) ? 3 : 1;
	if (length < 2 || *name != 'r' || length - first > 16)
		return false;
	*counter = (struct counter){.meaning = "a code from the processor's manual",
				    .least_period = COMMON,
				    .type = PERF_TYPE_RAW};
	memcpy(counter->name, name, length);
	for (size_t i = first; i < length; i++) {
		bool is_digit = name[i] >= '0' && name[i] <= '9';
		int letter = (name[i] | 32) - 'a';
		if (!is_digit && (letter < 0 || letter > 5))
			return false;
		counter->config = counter->config << 4 | (is_digit ? name[i] - '0' : letter + 10);
	}
	return true;
}

bool counter_find(const char *name, size_t length, struct counter *counter)
{
	if (length > 2 && !memcmp(name + length - 2, ":u", 2))
		length -= 2;
	for (const struct counter *each = counter_table; *each->name; each++)
		if (is_called(each->name, name, length) || is_called(each->alias, name, length)) {
			*counter = *each;
			return true;
		}
	return parse_raw(name, length, counter);
}

bool counter_is_cycles(const struct counter *counter)
{
	return counter->type == PERF_TYPE_HARDWARE && counter->config == PERF_COUNT_HW_CPU_CYCLES;
}

const char *counter_refusal(int error, bool has_seccomp_filter)
{
	switch (error) {
	case EPERM:
	case ENOSYS:
		return has_seccomp_filter ? "a seccomp filter refuses perf events"
					  : "this kernel offers no perf events";
	case EACCES:
		return "kernel.perf_event_paranoid or a security module refuses perf events";
	case ENOENT:
	case ENODEV:
		return "the processor has no such counter (most virtual machines have none)";
	case EOPNOTSUPP:
		return "the processor cannot sample it";
	case EINVAL:
		return "the kernel rejects the event, or its rate is above "
		       "kernel.perf_event_max_sample_rate";
	case EBUSY:
	case ENOSPC:
		return "a debugger or another profiler holds the hardware for it";
	default:
		return "the kernel ran short of memory or descriptors";
	}
}
