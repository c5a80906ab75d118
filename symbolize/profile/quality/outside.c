#include "profile/quality/outside.h"

#include "profile/quality/losses.h"
#include "profile/quality/truncation.h"
#include "profile/units.h"

enum { NOTABLE_SYSTEM_PERCENT = 5 };

static void explain_system_time(struct profile *profile, uint64_t stackless)
{
	bool was_refused = process_with_flag(profile, LOG_FLAG_USER_TIME_ONLY);
	notices_inform(
		&profile->notices, "outside-system",
		error_with_remedy(
			was_refused ? "give psym CAP_PERFMON, as sudo does on the host" : NULL,
			"%s of system time has no stack: %s", amount(LOG_UNIT_NS, stackless).text,
			was_refused ? "from outside, this user may not sample the kernel"
				    : "no sample fell into it"));
}

static void explain_memory(struct profile *profile, const struct log_header *header)
{
	notices_warn(
		&profile->notices, "outside-memory",
		error_with_remedy(
			header->flags & LOG_FLAG_MEMORY_FILTERED
				? "allow process_vm_readv in psym's seccomp filter"
				: "give psym CAP_SYS_PTRACE; kernel.yama.ptrace_scope is the usual cause",
			"psym was not allowed to read the memory of process %u, which Java's frames and the Go callers of C need",
			header->pid));
}

void explain_outside(struct profile *profile, const struct findings *findings)
{
	if (!process_with_flag(profile, LOG_FLAG_OUTSIDE) || !findings->quality.sampled)
		return;
	if (percent(findings->stackless, profile->total_weight) >= NOTABLE_SYSTEM_PERCENT)
		explain_system_time(profile, findings->stackless);
	const struct profile_process *unread = process_with_flag(profile, LOG_FLAG_MEMORY_REFUSED);
	bool lacks_frames = has_many_truncated(findings);
	if (unread && (lacks_frames || findings->generated.frames > 0))
		explain_memory(profile, &unread->header);
	if (lacks_frames && process_with_flag(profile, LOG_FLAG_DEEP_STACKS))
		notices_inform(&profile->notices, "outside-stacks",
			       error_with_remedy(
				       "the preloaded recorder has no such limit",
				       "from outside, a stack is cut where the kernel's copy of it "
				       "ends: after 62 KB at most"));
}
