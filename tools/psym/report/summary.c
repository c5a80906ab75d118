/* The head of the report. */
#include "base/escape.h"
#include "profile/quality/coverage.h"
#include "profile/quality/losses.h"
#include "profile/query/endings.h"
#include "psym/report/report.h"
#include "psym/ui/paragraph.h"

struct counted {
	char text[64];
};

static struct counted counted(uint64_t count, const char *one, const char *many)
{
	struct counted result;
	snprintf(result.text, sizeof result.text, "%s %s", amount(LOG_UNIT_COUNT, count).text,
		 count == 1 ? one : many);
	return result;
}

static struct paragraph start_line(const struct report *report, const char *label)
{
	return paragraph_start(report->out, STYLE_BOLD, label);
}

/* After a wrapper such as env has replaced itself, the later image says more. */
static const struct profile_process *main_process(const struct profile *profile)
{
	const struct profile_process *best = profile->processes.at;
	for (size_t i = 1; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		if (process->pid == best->pid && process->run == best->run &&
		    best->header.state == LOG_EXECED && process->cpu_ns >= best->cpu_ns)
			best = process;
	}
	return best;
}

static void print_command(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct intmap processes = {0}, threads = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		*intmap_slot(&processes, process_key(process)) = 0;
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		uint64_t key = process_key(&profile->processes.at[thread->process]);
		if (thread->tid && thread->weight)
			*intmap_slot(&threads, hash_mix(key, thread->tid)) = 0;
	}
	struct paragraph line = start_line(report, "Command");
	AUTO_FREE char *command =
		shortened_text(main_process(profile)->command, line.columns - LABEL_COLUMNS);
	fprintf(report->out, "%s\n", command);
	line = start_line(report, "Run");
	if (profile->run_count > 1)
		paragraph_add(&line, "%u runs merged, ", profile->run_count);
	paragraph_add(&line, "%s elapsed, %s", amount(LOG_UNIT_NS, profile->duration_ns).text,
		      counted(processes.count, "process", "processes").text);
	paragraph_add(&line, ", %s sampled", counted(threads.count, "thread", "threads").text);
	AUTO_FREE char *endings = endings_summary(profile);
	if (endings)
		paragraph_add(&line, ", %s", endings);
	paragraph_end(&line);
	intmap_free(&processes);
	intmap_free(&threads);
}

static void add_part(struct paragraph *line, const char **separator, enum log_unit unit,
		     uint64_t weight, const char *name)
{
	if (!weight)
		return;
	paragraph_add(line, "%s%s %s", *separator, amount(unit, weight).text, name);
	*separator = ", ";
}

static void print_total(const struct report *report)
{
	const struct profile *profile = report->profile;
	const uint64_t *by_activity = report->quality.by_activity;
	const char *label = profile_is_cpu_time(profile) ? "CPU" : "Wall", *separator = ": ";
	enum log_unit unit = profile->unit;
	struct paragraph line = start_line(report, unit == LOG_UNIT_NS ? label : "Total");
	paragraph_add(&line, "%s", amount(unit, profile->total_weight).text);
	if (unit == LOG_UNIT_NS) {
		add_part(&line, &separator, unit, by_activity[LOG_IN_USER], "user");
		add_part(&line, &separator, unit, by_activity[LOG_IN_SYSTEM], "system");
		add_part(&line, &separator, unit, by_activity[LOG_RUNNABLE], "waiting for a CPU");
		add_part(&line, &separator, unit, by_activity[LOG_BLOCKED], "blocked");
	} else {
		paragraph_add(&line, "%s %s", unit == LOG_UNIT_BYTES ? " of" : "", profile->event);
	}
	if (unit != LOG_UNIT_NS || report->quality.unattributed >= 500000)
		add_part(&line, &separator, unit, report->quality.unattributed, "unattributed");
	if (profile->filtered)
		paragraph_add(&line, " (after filters)");
	paragraph_end(&line);
	if (!profile->peak.bytes)
		return;
	line = start_line(report, "Peak");
	paragraph_add(&line, "%s live at %s", amount(unit, profile->peak.bytes).text,
		      amount(LOG_UNIT_NS, profile->peak.time_ns).text);
	paragraph_end(&line);
}

static void print_window(const struct report *report)
{
	const struct profile *profile = report->profile;
	if (!profile->from_ns && profile->to_ns == profile->duration_ns)
		return;
	struct paragraph line = start_line(report, "Window");
	paragraph_add(&line, "from %s to %s", amount(LOG_UNIT_NS, profile->from_ns).text,
		      amount(LOG_UNIT_NS, profile->to_ns).text);
	paragraph_add(&line, ", beginning %s",
		      clock_text(profile->start_realtime_ns + profile->from_ns).text);
	paragraph_end(&line);
}

static const char *engines(const struct profile *profile)
{
	bool has_perf = false, has_timer = false;
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		has_perf |= !process->lacks_event && process->engine == LOG_ENGINE_PERF;
		has_timer |= !process->lacks_event && process->engine == LOG_ENGINE_TIMER;
	}
	if (!has_timer)
		return "perf engine";
	return has_perf ? "perf and timer engines" : "timer engine";
}

static void print_sampling(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct paragraph line = start_line(report, "Samples");
	paragraph_add(&line, "%s", amount(LOG_UNIT_COUNT, profile->sample_count).text);
	if (profile->unit == LOG_UNIT_NS)
		paragraph_add(&line, " at up to %u Hz, %s", profile->processes.at->header.frequency,
			      engines(profile));
	else if (profile->sample_count && report->quality.sampled > profile->sample_count)
		paragraph_add(&line, ", one per %s on average",
			      amount(profile->unit, report->quality.sampled / profile->sample_count)
				      .text);
	uint64_t lost = profile_lost(profile, LOG_LOSS_CAUSES);
	if (lost || !profile->lost_logs)
		paragraph_add(&line, ", %s lost",
			      lost ? amount(LOG_UNIT_COUNT, lost).text : "none");
	if (profile->lost_logs)
		paragraph_add(&line, ", all of %s process%s lost",
			      amount(LOG_UNIT_COUNT, profile->lost_logs).text,
			      profile->lost_logs == 1 ? "" : "es");
	paragraph_end(&line);
}

static void add_share(struct paragraph *line, const char *lead, double share, const char *what)
{
	/* Rounded down, so that 100% means all. */
	double shown = (double)(int)(1000 * share + 1e-9) / 10;
	fputs(style(line->out, share >= 0.95 ? STYLE_PLAIN : STYLE_YELLOW), line->out);
	paragraph_add(line, "%s%.1f%% %s", lead, shown, what);
	fputs(style(line->out, STYLE_PLAIN), line->out);
}

static void print_quality(const struct report *report)
{
	const struct profile *profile = report->profile;
	if (!profile->sample_count)
		return;
	struct paragraph line = start_line(report, "Quality");
	add_share(&line, "", report->quality.complete_stacks, "complete stacks");
	add_share(&line, ", ", report->quality.named_frames, "named frames");
	if (profile_is_cpu_time(profile)) {
		add_share(&line, ", ", coverage_share(&profile->coverage), "of CPU time sampled");
		paragraph_add(&line, "%s", coverage_scope_text(profile));
	}
	paragraph_end(&line);
}

void print_summary(const struct report *report)
{
	print_command(report);
	print_total(report);
	print_live_summary(report);
	print_imports(report);
	print_window(report);
	print_sampling(report);
	print_quality(report);
}

void print_details(const struct report *report)
{
	const double inferred = 100 * report->quality.inferred_stacks,
		     gaps = 100 * report->quality.gap_stacks, least = 0.05;
	putc('\n', report->out);
	struct paragraph line = start_line(report, "Began");
	paragraph_add(&line, "%s", clock_text(report->profile->start_realtime_ns).text);
	paragraph_end(&line);
	if (inferred >= least || gaps >= least) {
		line = start_line(report, "Stacks");
		paragraph_add(&line, "%.1f%% inferred from machine code, %.1f%% with a [gap]",
			      inferred, gaps);
		paragraph_end(&line);
	}
	print_further_notices(report);
}
