#include "profile/quality/truncation.h"

#include "base/short_name.h"
#include "profile/quality/losses.h"
#include "profile/query/totals.h"

enum { NOTABLE_PERCENT = 2 };

/* A walk also counts frames that are not logged: ours, an allocator's and a runtime's stubs. */
enum { FULL_DEPTH = LOG_MAX_DEPTH - 32 };

static bool has_truncated(const struct profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++)
		if (is_pseudo(&profile->functions.at[i], "[truncated]"))
			return true;
	return false;
}

void measure_too_deep(struct profile *profile)
{
	if (!has_truncated(profile))
		return;
	/* 0 outside [truncated]. */
	AUTO_FREE uint16_t *depths = xcalloc(profile->nodes.count, sizeof *depths);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent;
		if (parent == PROFILE_NONE)
			depths[i] = is_pseudo(node_function(profile, i), "[truncated]");
		else if (depths[parent])
			depths[i] = depths[parent] + !node_frame(profile, i)->inlined;
		if (depths[i] >= FULL_DEPTH)
			profile->too_deep_weight += node_self(profile, i).weight;
	}
}

bool has_many_truncated(const struct findings *findings)
{
	return findings->quality.sampled &&
	       100 * (1 - findings->quality.complete_stacks) >= NOTABLE_PERCENT;
}

static bool used_unwinder(const struct profile *profile, enum log_unwinder unwinder)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.at[i].header.unwinder == unwinder)
			return true;
	return false;
}

struct diagnosis {
	const char *cause, *remedy; /* either may be NULL */
};

static struct diagnosis diagnose_without_frames(const struct profile *profile)
{
	if (process_with_flag(profile, LOG_FLAG_32_BIT))
		return (struct diagnosis){"psamp cannot unwind a 32-bit program",
					  "build it for 64 bits"};
	if (profile_is_wall_time(profile))
		return (struct diagnosis){
			NULL,
			"those threads were too brief to be seen (raise PSAMP_FREQ), or hidden by a change of user or a missing /proc"};
	return (struct diagnosis){0};
}

static struct diagnosis diagnose_at(const struct profile *profile, const struct profile_frame *last)
{
	const struct profile_function *function = &profile->functions.at[last->function];
	bool is_generated = function->module == PROFILE_NONE;
	if (process_with_flag(profile, LOG_FLAG_MEMORY_REFUSED))
		return (struct diagnosis){"psym could not read the process's memory", NULL};
	if (process_with_flag(profile, LOG_FLAG_DEEP_STACKS))
		return (struct diagnosis){
			"their callers lie beyond the kernel's copy of the stack",
			"if it is linked dynamically, record without -p, --outside and --kernel"};
	if (used_unwinder(profile, LOG_UNWIND_NO_LIBUNWIND))
		return (struct diagnosis){NULL, "record with libunwind at hand"};
	if (used_unwinder(profile, LOG_UNWIND_FP))
		return (struct diagnosis){
			NULL,
			"record without PSAMP_UNWIND=fp, or compile with -fno-omit-frame-pointer"};
	if (is_generated && used_unwinder(profile, LOG_UNWIND_DWARF))
		return (struct diagnosis){"generated code has no unwind tables",
					  "record without PSAMP_UNWIND=dwarf"};
	if (is_generated)
		return (struct diagnosis){
			function->language ? NULL : "generated code hides its callers", NULL};
	const char *path = profile->modules.at[function->module].status.code_path;
	if (path && lacks_unwind_tables(path, last->address))
		return (struct diagnosis){
			"that code has no unwind tables",
			"build it with -fasynchronous-unwind-tables; assembly needs .cfi directives"};
	return (struct diagnosis){0};
}

void explain_truncation(struct profile *profile, const struct findings *findings)
{
	if (used_unwinder(profile, LOG_UNWIND_NO_LIBUNWIND))
		notices_warn(&profile->notices, "no-libunwind",
			     error_with_remedy(
				     "install libunwind8, or copy the whole folder that "
				     "make dist builds",
				     "libunwind could not be loaded, so some stacks lack callers"));
	if (!has_many_truncated(findings))
		return;
	const struct profile_frame *last = NULL;
	struct diagnosis diagnosis;
	if (profile->too_deep_weight > findings->truncated / 2) {
		diagnosis = (struct diagnosis){"they keep only their innermost 2,048 frames", NULL};
	} else if (findings->last_frame == PROFILE_NONE) {
		diagnosis = diagnose_without_frames(profile);
	} else {
		last = &profile->frames.at[findings->last_frame];
		diagnosis = diagnose_at(profile, last);
	}
	AUTO_FREE char *name =
		shortened_name(last ? profile->functions.at[last->function].name : "", 60);
	notices_warn(&profile->notices, "truncated",
		     error_with_remedy(diagnosis.remedy, "%.1f%% of stacks are incomplete%s%s%s%s",
				       100 * (1 - findings->quality.complete_stacks),
				       last ? "; most stop at " : "", name,
				       diagnosis.cause ? ": " : "", diagnosis.cause ?: ""));
}
