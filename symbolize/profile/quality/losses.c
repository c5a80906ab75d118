#include "profile/quality/losses.h"

#include "profile/query/totals.h"
#include "profile/units.h"

uint64_t profile_lost(const struct profile *profile, unsigned cause)
{
	uint64_t lost = 0;
	for (size_t i = 0; i < profile->processes.count; i++)
		for (unsigned each = 0; each < LOG_LOSS_CAUSES; each++)
			if (cause == LOG_LOSS_CAUSES || cause == each)
				lost += profile->processes.at[i].header.lost[each];
	return lost;
}

const struct profile_process *process_with_flag(const struct profile *profile, unsigned flag)
{
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.at[i].header.flags & flag)
			return &profile->processes.at[i];
	return NULL;
}

static void note_losses(struct profile *profile)
{
	static const struct {
		const char *cause, *remedy;
	} losses[LOG_LOSS_CAUSES] = {
		[LOG_LOST_MAX_SIZE] = {"the log reached PSAMP_MAX_SIZE",
				       "raise PSAMP_MAX_SIZE, lower PSAMP_FREQ, or let the log "
				       "rotate with PSAMP_ROTATE"},
		[LOG_LOST_DISK] = {"the log could not grow (a full disk, a quota or ulimit -f)",
				   "make room, or choose another folder with PSAMP_DIR"},
		[LOG_LOST_KERNEL] = {"the kernel's buffer was full", "lower PSAMP_FREQ"},
		[LOG_LOST_BUSY] = {"the log rotated faster than a thread could write",
				   "raise PSAMP_MAX_SIZE"},
		[LOG_LOST_THROTTLED] = {"the kernel throttled them",
					"keep PSAMP_FREQ below kernel.perf_event_max_sample_rate"},
	};
	for (unsigned i = 0; i < LOG_LOSS_CAUSES; i++) {
		uint64_t lost = profile_lost(profile, i);
		if (lost)
			notices_warn(&profile->notices, "lost",
				     error_with_remedy(losses[i].remedy, "%s sample%s lost: %s",
						       amount(LOG_UNIT_COUNT, lost).text,
						       lost == 1 ? " was" : "s were",
						       losses[i].cause ? losses[i].cause
								       : "a newer psym knows why"));
	}
}

static void note_gaps(struct profile *profile)
{
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		if (process->rotated_ns)
			notices_inform(
				&profile->notices, "rotated",
				error_with_remedy(
					"a larger PSAMP_MAX_SIZE keeps more",
					"the first %s of %s (pid %u) rotated out, with %s of CPU time",
					amount(LOG_UNIT_NS, process->rotated_ns).text,
					process->comm, process->pid,
					amount(LOG_UNIT_NS, process->rotated_cpu_ns).text));
		if (process->header.flags & LOG_FLAG_SANDBOXED)
			notices_warn(
				&profile->notices, "sandboxed",
				error_with_remedy("switch its sandbox off while you profile it",
						  "sampling of %s (pid %u) stopped when it "
						  "restricted its own system calls",
						  process->comm, process->pid));
	}
}

static void note_modules(struct profile *profile)
{
	bool any = false;
	for (size_t i = 0; i < profile->modules.count; i++)
		any |= profile->modules.at[i].status.problem != NULL;
	if (!any)
		return;
	AUTO_FREE struct totals *totals = profile_module_totals(profile);
	AUTO_FREE uint32_t *order = totals_order(totals, profile->modules.count, true);
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct module_status *status = &profile->modules.at[order[i]].status;
		if (status->problem && totals[order[i]].total_count)
			notices_warn(&profile->notices, "module",
				     error_with_remedy(status->remedy, "%s", status->problem));
	}
}

void note_what_is_missing(struct profile *profile)
{
	note_losses(profile);
	note_gaps(profile);
	note_modules(profile);
}
