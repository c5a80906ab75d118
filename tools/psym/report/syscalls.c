/* Time by system call. */
#include "profile/query/kernel_time.h"
#include "psym/report/report.h"

enum { BRIEF_CAUSES = 5, STANDARD_CAUSES = 10, STANDARD_STACKS = 3, STANDARD_DEPTH = 5 };
enum { CPU_COLUMNS = 20, WALL_COLUMNS = 40 };

static void add_times(struct table *table, const struct profile *profile, uint64_t on_cpu,
		      uint64_t off_cpu)
{
	weight_cell(table, profile, on_cpu + off_cpu);
	if (profile_is_cpu_time(profile))
		return;
	table_cell(table, "%s", on_cpu ? amount(profile->unit, on_cpu).text : "");
	table_cell(table, "%s", off_cpu ? amount(profile->unit, off_cpu).text : "");
}

static void add_stack(struct table *table, const struct profile *profile,
		      const struct kernel_stack *stack)
{
	add_times(table, profile, stack->on_cpu, stack->off_cpu);
	add_stack_cells(table, profile, " ", stack->functions, stack->depth,
			profile_is_cpu_time(profile) ? CPU_COLUMNS : WALL_COLUMNS);
}

static void print_causes(const struct report *report, const struct kernel_time *time, size_t causes,
			 size_t stacks)
{
	const struct profile *profile = report->profile;
	bool is_cpu = profile_is_cpu_time(profile);
	print_heading(report, is_cpu ? "System time" : "System calls and waits");
	struct table table = report_table(report);
	table_column(&table, is_cpu ? "" : "total", COLUMN_NUMBER);
	if (!is_cpu) {
		table_column(&table, "on CPU", COLUMN_NUMBER);
		table_column(&table, "off CPU", COLUMN_NUMBER);
	}
	table_column(&table, "", COLUMN_NAME);
	for (size_t i = 0; i < time->causes.count && i < causes; i++) {
		const struct kernel_cause *cause = &time->causes.at[i];
		add_times(&table, profile, cause->on_cpu, cause->off_cpu);
		table_cell(&table, "%s", cause->name);
		for (size_t k = 0; k < cause->stacks.count && k < stacks; k++)
			add_stack(&table, profile, &cause->stacks.at[k]);
	}
	table_print(&table);
	print_omitted(report, time->causes.count > causes ? time->causes.count - causes : 0);
}

void print_syscalls(const struct report *report, bool with_stacks)
{
	const struct report_settings *settings = report->settings;
	const struct quality *quality = &report->quality;
	uint64_t in_kernel = quality->sampled - quality->by_activity[LOG_IN_USER];
	if (!with_stacks && percent(in_kernel, quality->sampled) < 2)
		return;
	struct kernel_time time =
		profile_kernel_time(report->profile, settings->depth ? report->is_own : NULL,
				    with_stacks ? bound(settings->depth, STANDARD_DEPTH) : 0);
	if (!time.causes.count)
		fputs("\nNo sample fell in a system call.\n", report->out);
	else if (with_stacks)
		print_causes(report, &time, bound(settings->limit, STANDARD_CAUSES),
			     side_limit(report, STANDARD_STACKS));
	else
		print_causes(report, &time,
			     with_last_row(side_limit(report, BRIEF_CAUSES), time.causes.count), 0);
	if (with_stacks && profile_is_cpu_time(report->profile))
		fputs("\nThis is time on a CPU.\nTo see time spent blocked too, record with -e wall.\n",
		      report->out);
	kernel_time_free(&time);
}

static void json_times(struct json *json, const struct profile *profile, uint64_t on_cpu,
		       uint64_t off_cpu)
{
	json_weight(json, profile, "", on_cpu + off_cpu);
	json_weight(json, profile, "on_cpu_", on_cpu);
	if (profile_is_cpu_time(profile))
		json_null(json, "off_cpu_seconds");
	else
		json_weight(json, profile, "off_cpu_", off_cpu);
}

static void json_stacks(struct json *json, const struct profile *profile,
			const struct kernel_cause *cause)
{
	json_begin_array(json, "stacks");
	for (size_t i = 0; i < cause->stacks.count; i++) {
		const struct kernel_stack *stack = &cause->stacks.at[i];
		json_begin_object(json, NULL);
		json_times(json, profile, stack->on_cpu, stack->off_cpu);
		json_frames(json, profile, stack->functions, stack->depth);
		json_end_object(json);
	}
	json_end_array(json);
}

void json_syscalls(struct json *json, const struct report *report)
{
	const struct report_settings *settings = report->settings;
	struct kernel_time time = profile_kernel_time(
		report->profile, NULL, settings->syscalls ? bound(settings->depth, SIZE_MAX) : 0);
	json_begin_array(json, "syscalls");
	for (size_t i = 0; i < time.causes.count; i++) {
		const struct kernel_cause *cause = &time.causes.at[i];
		json_begin_object(json, NULL);
		json_string(json, "name", cause->name);
		json_times(json, report->profile, cause->on_cpu, cause->off_cpu);
		if (settings->syscalls)
			json_stacks(json, report->profile, cause);
		json_end_object(json);
	}
	json_end_array(json);
	kernel_time_free(&time);
}
