#include "profile/quality/losses.h"

#include <errno.h>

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

struct loss {
	const char *cause, *remedy;
};

static void note_loss(struct profile *profile, struct loss loss, uint64_t count)
{
	if (count)
		notices_warn(&profile->notices, "lost",
			     error_with_remedy(loss.remedy, "%s sample%s lost: %s",
					       amount(LOG_UNIT_COUNT, count).text,
					       count == 1 ? " was" : "s were",
					       loss.cause ? loss.cause : "a newer psym knows why"));
}

/* The first row also takes the logs that do not say why. */
static const struct {
	uint32_t errors[2];
	struct loss loss;
} disk_losses[] = {
	{{0, 0},
	 {"the log could not grow (a full disk, a quota or ulimit -f)",
	  "make room, or choose another folder with PSAMP_DIR"}},
	{{ENOSPC, EDQUOT},
	 {"the disk was full, or a quota was reached",
	  "make room, or choose another folder with PSAMP_DIR"}},
	{{EFBIG, EFBIG}, {"the log reached the limit on file size", "raise ulimit -f"}},
	{{ENOENT, ENOTDIR},
	 {"the log was deleted or out of reach, so it could not grow",
	  "leave it in place, or mount /proc so that a moved folder is found"}},
	{{EACCES, EPERM},
	 {"the process was no longer allowed to open its log",
	  "let it write to PSAMP_DIR under each user and sandbox that it enters"}},
	{{EXFULL, EXFULL},
	 {"processes forked in a jail had used up the room that was set aside for them",
	  "lower PSAMP_FREQ, or let them write to PSAMP_DIR in the jail"}},
	{{ENOMEM, ENOMEM},
	 {"the process could map no more memory", "raise ulimit -v or ulimit -l"}},
	{{EAGAIN, EAGAIN},
	 {"the process could start no thread to extend its log", "raise ulimit -u"}},
};

static void note_disk_losses(struct profile *profile)
{
	uint64_t counts[COUNT_OF(disk_losses)] = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct log_header *header = &profile->processes.at[i].header;
		size_t row = COUNT_OF(disk_losses) - 1;
		while (row && disk_losses[row].errors[0] != header->disk_errno &&
		       disk_losses[row].errors[1] != header->disk_errno)
			row--;
		counts[row] += header->lost[LOG_LOST_DISK];
	}
	for (size_t row = 0; row < COUNT_OF(disk_losses); row++)
		note_loss(profile, disk_losses[row].loss, counts[row]);
	if (profile->lost_logs)
		notices_warn(&profile->notices, "lost",
			     error_with_remedy(disk_losses->loss.remedy,
					       "%s process%s left no log: the disk was full",
					       amount(LOG_UNIT_COUNT, profile->lost_logs).text,
					       profile->lost_logs == 1 ? "" : "es"));
}

static void note_losses(struct profile *profile)
{
	static const struct loss losses[LOG_LOSS_CAUSES] = {
		[LOG_LOST_MAX_SIZE] = {"the log reached PSAMP_MAX_SIZE",
				       "raise PSAMP_MAX_SIZE, lower PSAMP_FREQ, or let the log "
				       "rotate with PSAMP_ROTATE"},
		[LOG_LOST_KERNEL] = {"the kernel's buffer was full", "lower PSAMP_FREQ"},
		[LOG_LOST_BUSY] =
			{"another thread held the log for too long",
			 "choose a faster disk with PSAMP_DIR, or lighten the machine's load"},
		[LOG_LOST_THROTTLED] = {"the kernel throttled them",
					"keep PSAMP_FREQ below kernel.perf_event_max_sample_rate"},
		[LOG_LOST_MAX_TOTAL] = {"running processes had filled PSAMP_MAX_TOTAL",
					"raise PSAMP_MAX_TOTAL, lower PSAMP_FREQ, or let their "
					"logs rotate with PSAMP_ROTATE"},
	};
	for (unsigned i = 0; i < LOG_LOSS_CAUSES; i++)
		if (i == LOG_LOST_DISK)
			note_disk_losses(profile);
		else
			note_loss(profile, losses[i], profile_lost(profile, i));
}

static void note_removals(struct profile *profile)
{
	const struct log_removals *removals = &profile->removals;
	if (!removals->logs)
		return;
	AUTO_FREE char *when =
		removals->until_ns <= profile->start_realtime_ns
			? xstrdup("before this recording")
			: xformat("in the recording's first %s",
				  amount(LOG_UNIT_NS,
					 removals->until_ns - profile->start_realtime_ns)
					  .text);
	notices_inform(
		&profile->notices, "removed",
		error_with_remedy("a larger PSAMP_MAX_TOTAL keeps more",
				  "the folder's cap removed %s log%s with %s of CPU time, of "
				  "processes that ended %s",
				  amount(LOG_UNIT_COUNT, removals->logs).text,
				  removals->logs == 1 ? "" : "s",
				  amount(LOG_UNIT_NS, removals->cpu_ns).text, when));
}

static void note_gaps(struct profile *profile)
{
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		if (process->rotated_ns)
			notices_inform(
				&profile->notices, "rotated",
				error_with_remedy(
					process->header.met_max_total
						? "a larger PSAMP_MAX_TOTAL keeps more"
						: "a larger PSAMP_MAX_SIZE keeps more",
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
	note_removals(profile);
	note_gaps(profile);
	note_modules(profile);
}
