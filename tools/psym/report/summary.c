/* The head of the report. */
#include <string.h>

#include "base/escape.h"
#include "profile/quality/coverage.h"
#include "profile/quality/losses.h"
#include "psym/report/report.h"
#include "psym/ui/terminal.h"

enum { LABEL_COLUMNS = 9 };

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

static void start_line(const struct report *report, const char *label)
{
	fprintf(report->out, "%s%-*s%s", style(report->out, STYLE_BOLD), LABEL_COLUMNS, label,
		style(report->out, STYLE_PLAIN));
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
	struct intmap processes = {0}, threads = {0}, running = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		*intmap_slot(&processes, process_key(process)) = 0;
		if (process->header.state == LOG_RUNNING && !(process->header.flags & LOG_FLAG_GO))
			*intmap_slot(&running, process_key(process)) = 0;
	}
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		uint64_t key = process_key(&profile->processes.at[thread->process]);
		if (thread->tid && thread->weight)
			*intmap_slot(&threads, hash_mix(key, thread->tid)) = 0;
	}
	size_t room = line_columns(report->out);
	AUTO_FREE char *command =
		shortened_text(main_process(profile)->command, room > 40 ? room - 10 : 30);
	start_line(report, "Command");
	fprintf(report->out, "%s\n", command);
	start_line(report, "Run");
	if (profile->run_count > 1)
		fprintf(report->out, "%u runs merged, ", profile->run_count);
	fprintf(report->out, "%s elapsed, %s", amount(LOG_UNIT_NS, profile->duration_ns).text,
		counted(processes.count, "process", "processes").text);
	if (running.count)
		fprintf(report->out, " (%zu still running or killed)", running.count);
	fprintf(report->out, ", %s sampled\n", counted(threads.count, "thread", "threads").text);
	start_line(report, "Began");
	fprintf(report->out, "%s\n", clock_text(profile->start_realtime_ns).text);
	intmap_free(&processes);
	intmap_free(&threads);
	intmap_free(&running);
}

static void print_part(const struct report *report, const char **separator, uint64_t weight,
		       const char *name)
{
	if (!weight)
		return;
	fprintf(report->out, "%s%s %s", *separator, amount(report->profile->unit, weight).text,
		name);
	*separator = ", ";
}

static void print_total(const struct report *report)
{
	const struct profile *profile = report->profile;
	const uint64_t *by_activity = report->quality.by_activity;
	const char *label = profile_is_cpu_time(profile) ? "CPU" : "Wall", *separator = ": ";
	start_line(report, profile->unit == LOG_UNIT_NS ? label : "Total");
	fputs(amount(profile->unit, profile->total_weight).text, report->out);
	if (profile->unit == LOG_UNIT_NS) {
		print_part(report, &separator, by_activity[LOG_IN_USER], "user");
		print_part(report, &separator, by_activity[LOG_IN_SYSTEM], "system");
		print_part(report, &separator, by_activity[LOG_RUNNABLE], "waiting for a CPU");
		print_part(report, &separator, by_activity[LOG_BLOCKED], "blocked");
	} else {
		fputs(profile->unit == LOG_UNIT_BYTES ? " of " : " ", report->out);
		put_text(report->out, profile->event);
	}
	if (profile->unit != LOG_UNIT_NS || report->quality.unattributed >= 500000)
		print_part(report, &separator, report->quality.unattributed, "unattributed");
	fputs(profile->filtered ? " (after filters)\n" : "\n", report->out);
	if (profile->peak.bytes) {
		start_line(report, "Peak");
		fprintf(report->out, "%s live at %s\n",
			amount(profile->unit, profile->peak.bytes).text,
			amount(LOG_UNIT_NS, profile->peak.time_ns).text);
	}
	if (!profile->from_ns && profile->to_ns == profile->duration_ns)
		return;
	start_line(report, "Window");
	fprintf(report->out, "from %s to %s, beginning %s\n",
		amount(LOG_UNIT_NS, profile->from_ns).text,
		amount(LOG_UNIT_NS, profile->to_ns).text,
		clock_text(profile->start_realtime_ns + profile->from_ns).text);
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
	start_line(report, "Samples");
	fputs(amount(LOG_UNIT_COUNT, profile->sample_count).text, report->out);
	if (profile->unit == LOG_UNIT_NS)
		fprintf(report->out, " at up to %u Hz, %s", profile->processes.at->header.frequency,
			engines(profile));
	else if (profile->sample_count && report->quality.sampled > profile->sample_count)
		fprintf(report->out, ", one per %s on average",
			amount(profile->unit, report->quality.sampled / profile->sample_count)
				.text);
	uint64_t lost = profile_lost(profile, LOG_LOSS_CAUSES);
	if (lost || !profile->lost_logs)
		fprintf(report->out, ", %s lost",
			lost ? amount(LOG_UNIT_COUNT, lost).text : "none");
	if (profile->lost_logs)
		fprintf(report->out, ", all of %s process%s lost",
			amount(LOG_UNIT_COUNT, profile->lost_logs).text,
			profile->lost_logs == 1 ? "" : "es");
	fputc('\n', report->out);
}

static void print_share(const struct report *report, double share, const char *what)
{
	/* Rounded down, so that 100% means all. */
	double shown = (double)(int)(1000 * share + 1e-9) / 10;
	fprintf(report->out, "%s%.1f%%%s %s",
		style(report->out, share >= 0.95 ? STYLE_GREEN : STYLE_YELLOW), shown,
		style(report->out, STYLE_PLAIN), what);
}

static void print_stacks_without_cfi(const struct report *report)
{
	const double inferred = 100 * report->quality.inferred_stacks,
		     gaps = 100 * report->quality.gap_stacks, least = 0.05;
	if (inferred < least && gaps < least)
		return;
	start_line(report, "Stacks");
	fprintf(report->out, "%.1f%% inferred from machine code, %.1f%% with a [gap]\n", inferred,
		gaps);
}

void print_summary(const struct report *report)
{
	const struct profile *profile = report->profile;
	print_command(report);
	print_total(report);
	print_sampling(report);
	if (!profile->sample_count)
		return;
	start_line(report, "Quality");
	print_share(report, report->quality.complete_stacks, "complete stacks, ");
	print_share(report, report->quality.named_frames, "named frames");
	if (profile_is_cpu_time(profile)) {
		fputs(", ", report->out);
		print_share(report, coverage_share(&profile->coverage), "of CPU time sampled");
		fputs(coverage_scope_text(profile), report->out);
	}
	putc('\n', report->out);
	print_stacks_without_cfi(report);
}

/* Only on a terminal is it broken into lines: in a file, grep should find a whole message. */
static void put_wrapped(FILE *out, const char *raw)
{
	size_t line = out == stdout ? terminal_columns() : 0, column = LABEL_COLUMNS;
	AUTO_FREE char *text = escaped_text(raw);
	for (char *rest = text, *word; (word = strsep(&rest, " "));) {
		if (word != text && line && column + 1 + text_width(word) > line)
			column = (size_t)fprintf(out, "\n%*s", LABEL_COLUMNS, "") - 1;
		else if (word != text)
			column += (size_t)fprintf(out, " ");
		fputs(word, out);
		column += text_width(word);
	}
}

void print_report_notices(const struct report *report)
{
	FILE *out = report->out;
	const struct notices *notices = &report->profile->notices;
	for (size_t i = 0; i < notices->count; i++) {
		const struct notice *notice = &notices->at[i];
		AUTO_FREE char *message = notice_message(notice);
		fprintf(out, "%s%s%-*s%s", i ? "" : "\n",
			style(out, notice->is_warning ? STYLE_YELLOW : STYLE_CYAN), LABEL_COLUMNS,
			notice->is_warning ? "warning:" : "note:", style(out, STYLE_PLAIN));
		put_wrapped(out, message);
		if (notice->text->remedy) {
			fprintf(out, "\n%*s", LABEL_COLUMNS, "");
			put_wrapped(out, notice->text->remedy);
		}
		putc('\n', out);
	}
}
