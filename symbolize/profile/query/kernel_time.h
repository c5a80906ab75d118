/* Time in system calls, page faults and waits, by cause and calling stack. */
#pragma once
#include "profile/profile.h"

struct kernel_stack {
	const uint32_t *functions; /* innermost first */
	size_t depth;
	uint64_t on_cpu, off_cpu;
};

struct kernel_cause {
	const char *name; /* "read", "(page fault)", "(unknown call)" or "(waiting for a CPU)" */
	uint64_t on_cpu, off_cpu;
	VECTOR(struct kernel_stack) stacks; /* heaviest first */
};

struct kernel_time {
	VECTOR(struct kernel_cause) causes; /* heaviest first */
	struct string_pool pool;
};

/* Stacks count as one if stack_functions gives the same for them. is_own may be NULL. */
struct kernel_time profile_kernel_time(const struct profile *profile, const bool *is_own,
				       size_t depth);

void kernel_time_free(struct kernel_time *time);
