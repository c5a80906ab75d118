#include "profile/quality/outside.h"

#include "profile/quality/losses.h"
#include "profile/units.h"

enum { NOTABLE_SYSTEM_PERCENT = 5, NOTABLE_TRUNCATED_PERCENT = 2 };

void explain_outside(struct profile *profile, const struct findings *findings)
{
	if (!process_with_flag(profile, LOG_FLAG_OUTSIDE) || !findings->quality.sampled)
		return;
	if (percent(findings->stackless, profile->total_weight) >= NOTABLE_SYSTEM_PERCENT)
		notices_inform(
			&profile->notices, "outside-system",
			error_with_remedy(
				"record as root or with CAP_PERFMON; --kernel then adds the "
				"kernel's frames too",
				"%s of system time has no stack: from outside, this user may "
				"not sample the kernel",
				amount(LOG_UNIT_NS, findings->stackless).text));
	const struct profile_process *unread = process_with_flag(profile, LOG_FLAG_MEMORY_REFUSED);
	bool lacks_frames =
		100 * (1 - findings->quality.complete_stacks) >= NOTABLE_TRUNCATED_PERCENT;
	if (unread && (lacks_frames || findings->generated.frames > 0))
		notices_warn(
			&profile->notices, "outside-memory",
			error_with_remedy(
				"record as root or with CAP_SYS_PTRACE; kernel.yama.ptrace_scope is the usual cause",
				"psym was not allowed to read the memory of process %u, which Java's frames and the Go callers of C need",
				unread->header.pid));
	if (lacks_frames && process_with_flag(profile, LOG_FLAG_DEEP_STACKS))
		notices_inform(&profile->notices, "outside-stacks",
			       error_with_remedy(
				       "the preloaded recorder has no such limit",
				       "from outside, a stack is cut where the kernel's copy of it "
				       "ends: after 62 KB at most"));
}
