/* psym report --json. docs/commands.md describes every field. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "log/names.h"
#include "profile/quality/advice.h"
#include "profile/quality/coverage.h"
#include "profile/quality/losses.h"
#include "profile/query/endings.h"
#include "psym/report/report.h"

/* Of what the filters kept. */
static uint64_t cause_weight(const struct report *report, enum cause cause)
{
	for (size_t i = 0; i < report->profile->functions.count; i++)
		if (is_pseudo(&report->profile->functions.at[i], cause_texts[cause].frame))
			return report->totals[i].total;
	return 0;
}

static void json_coverage(struct json *json, const struct profile *profile)
{
	static const char *const scopes[COVERAGE_SCOPES] = {"selection", "window", "run"};
	const struct coverage *coverage = &profile->coverage;
	json_begin_object(json, "coverage");
	json_string(json, "scope", scopes[coverage->scope]);
	json_double(json, "share", coverage_share(coverage));
	json_weight(json, profile, "sampled_", coverage->sampled);
	json_weight(json, profile, "unattributed_", coverage->unattributed);
	json_seconds(json, "rotated_cpu_seconds", profile_rotated_cpu_ns(profile));
	json_seconds(json, "paused_cpu_seconds", profile_paused_cpu_ns(profile));
	enum cause order[CAUSES];
	json_begin_array(json, "causes");
	for (size_t i = 0, count = coverage_causes(coverage, order); i < count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "cause", cause_texts[order[i]].key);
		json_string(json, "frame", cause_texts[order[i]].frame);
		json_weight(json, profile, "", coverage->by_cause[order[i]]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void json_times(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct quality *quality = &report->quality;
	uint64_t cpu_ns = 0;
	for (size_t i = 0; i < profile->processes.count; i++)
		cpu_ns += profile->processes.at[i].cpu_ns;
	json_seconds(json, "start_unix_seconds", profile->start_realtime_ns);
	json_seconds(json, "from_seconds", profile->from_ns);
	json_seconds(json, "to_seconds", profile->to_ns);
	json_seconds(json, "elapsed_seconds", profile->duration_ns);
	json_seconds(json, "cpu_seconds", cpu_ns);
	json_weight(json, profile, "", profile->total_weight);
	json_weight(json, profile, "unattributed_", quality->unattributed);
	if (report->live)
		json_weight(json, profile, "live_", report->live->total_weight);
	if (profile->is_heap) {
		json_weight(json, profile, "peak_", profile->peak.bytes);
		json_seconds(json, "peak_seconds", profile->peak.time_ns);
	}
	if (profile->unit != LOG_UNIT_NS) {
		json_null(json, "seconds");
		json_null(json, "user_seconds");
		json_null(json, "system_seconds");
		return;
	}
	uint64_t user_ns = quality->by_activity[LOG_IN_USER];
	uint64_t system_ns = quality->by_activity[LOG_IN_SYSTEM];
	uint64_t own_ns = quality->unattributed - cause_weight(report, CAUSE_CHILDREN);
	uint64_t unsampled_system_ns =
		cause_weight(report, CAUSE_LOCKSTEP_SYSTEM) + cause_weight(report, CAUSE_SWITCHES);
	if (!profile->filtered)
		unsampled_system_ns =
			MAX(unsampled_system_ns, MIN(own_ns, profile->unattributed_system_ns));
	system_ns += unsampled_system_ns;
	user_ns += own_ns - unsampled_system_ns;
	json_seconds(json, "user_seconds", user_ns);
	json_seconds(json, "system_seconds", system_ns);
	if (profile_is_cpu_time(profile))
		return;
	json_seconds(json, "runnable_seconds", quality->by_activity[LOG_RUNNABLE]);
	json_seconds(json, "blocked_seconds", quality->by_activity[LOG_BLOCKED]);
}

static void json_notices(struct json *json, const struct notices *notices)
{
	json_begin_array(json, "notices");
	for (size_t i = 0; i < notices->count; i++) {
		AUTO_FREE char *message = notice_message(&notices->at[i]);
		json_begin_object(json, NULL);
		json_string(json, "code", notices->at[i].code);
		json_bool(json, "warning", notices->at[i].is_warning);
		json_string(json, "message", message);
		json_string(json, "remedy", notices->at[i].text->remedy);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_events(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "events");
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.at[i];
		json_begin_object(json, NULL);
		json_string(json, "name", event->name);
		json_string(json, "unit", unit_name(event->unit));
		json_string(json, "status", log_status_name(event->status));
		json_string(json, "note", *event->note ? event->note : NULL);
		json_uint(json, "samples", event->sample_count);
		if (event->status == LOG_EVENT_UNAVAILABLE)
			json_null(json, "total");
		else
			json_double(json, "total", unit_value(event->unit, event_total(event)));
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_ending(struct json *json, const char *key, struct ending ending,
			enum ending_kind kind)
{
	if (ending.kind == kind)
		json_uint(json, key, ending.code);
	else
		json_null(json, key);
}

static void json_process(struct json *json, const struct profile *profile,
			 const struct profile_process *process)
{
	AUTO_FREE char *reason = engine_reason(process);
	AUTO_FREE char *run = xformat("%016" PRIx64, process->run);
	json_begin_object(json, NULL);
	json_uint(json, "pid", process->pid);
	json_string(json, "comm", process->comm);
	json_string(json, "recorder",
		    process->header.flags & LOG_FLAG_OUTSIDE ? "outside" : "inside");
	json_string(json, "engine", process->engine == LOG_ENGINE_PERF ? "perf" : "timer");
	json_string(json, "engine_reason", reason);
	json_uint(json, "parent_pid", process->header.parent_pid);
	json_string(json, "command", process->command);
	json_string(json, "title", process->title);
	json_string(json, "host", process->host);
	json_string(json, "run", run);
	json_string(json, "state", log_state_name(process->header.state));
	struct ending ending = process_ending(process);
	json_ending(json, "exit_status", ending, ENDING_EXIT);
	json_ending(json, "signal", ending, ENDING_SIGNAL);
	json_seconds(json, "start_seconds", process->start_ns);
	json_seconds(json, "end_seconds", process->end_ns);
	json_seconds(json, "cpu_seconds", process->cpu_ns);
	json_weight(json, profile, "", process->weight);
	json_string(json, "log", process->log_path);
	json_string(json, "damage", process->damage);
	json_end_object(json);
}

static void json_thread(struct json *json, const struct profile *profile,
			const struct profile_thread *thread)
{
	json_begin_object(json, NULL);
	json_uint(json, "pid", profile->processes.at[thread->process].pid);
	json_uint(json, "tid", thread->tid);
	json_string(json, "name", thread->name);
	json_string(json, "label", thread->label);
	json_weight(json, profile, "", thread->weight);
	if (profile->unit == LOG_UNIT_NS) {
		json_seconds(json, "user_seconds", thread->by_activity[LOG_IN_USER]);
		json_seconds(json, "system_seconds", thread->by_activity[LOG_IN_SYSTEM]);
	}
	if (profile_is_wall_time(profile)) {
		json_seconds(json, "runnable_seconds", thread->by_activity[LOG_RUNNABLE]);
		json_seconds(json, "blocked_seconds", thread->by_activity[LOG_BLOCKED]);
	}
	json_end_object(json);
}

static void json_totals(struct json *json, const struct profile *profile,
			const struct totals *totals)
{
	json_weight(json, profile, "self_", totals->self);
	json_weight(json, profile, "total_", totals->total);
	if (profile->unit == LOG_UNIT_NS)
		json_seconds(json, "system_seconds", totals->system);
	if (profile_is_wall_time(profile))
		json_seconds(json, "waiting_seconds", totals->waiting);
	json_uint(json, "self_samples", totals->self_count);
	json_uint(json, "total_samples", totals->total_count);
}

static void json_modules(struct json *json, const struct profile *profile)
{
	AUTO_FREE struct totals *totals = profile_module_totals(profile);
	AUTO_FREE uint32_t *order = order_by_own_weight(totals, profile->modules.count);
	json_begin_array(json, "modules");
	for (size_t i = 0; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.at[order[i]];
		if (!totals[order[i]].total_count)
			continue;
		json_begin_object(json, NULL);
		json_string(json, "name", module->name);
		json_string(json, "path", module->identity.path);
		json_string(json, "build_id", module->build_id);
		json_string(json, "problem", module->status.problem);
		json_totals(json, profile, &totals[order[i]]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_functions(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;
	size_t count = profile->functions.count, limit = bound(report->settings->limit, SIZE_MAX);
	AUTO_FREE uint32_t *order =
		totals_order(report->totals, count, !strcmp(report->settings->sort, "total"));
	json_begin_array(json, "functions");
	for (size_t i = 0; i < count && i < limit; i++) {
		json_begin_object(json, NULL);
		json_function_name(json, profile, order[i]);
		json_string(json, "file", profile->functions.at[order[i]].file);
		if (profile->functions.at[order[i]].first_line)
			json_uint(json, "first_line", profile->functions.at[order[i]].first_line);
		json_string(json, "language",
			    log_language_name(profile->functions.at[order[i]].language));
		json_totals(json, profile, &report->totals[order[i]]);
		json_end_object(json);
	}
	json_end_array(json);
}

void print_json(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct json *json = &(struct json){.out = report->out, .indented_levels = 2};
	json_begin_object(json, NULL);
	json_string(json, "event", profile->event);
	json_string(json, "unit", unit_name(profile->unit));
	json_uint(json, "runs", profile->run_count);
	json_uint(json, "samples", profile->sample_count);
	json_uint(json, "lost", profile_lost(profile, LOG_LOSS_CAUSES));
	json_uint(json, "lost_logs", profile->lost_logs);
	json_uint(json, "removed_logs", profile->removals.logs);
	json_seconds(json, "removed_cpu_seconds", profile->removals.cpu_ns);
	json_times(json, report);
	json_double(json, "complete_stacks", report->quality.complete_stacks);
	json_double(json, "inferred_stacks", report->quality.inferred_stacks);
	json_double(json, "gap_stacks", report->quality.gap_stacks);
	json_double(json, "named_frames", report->quality.named_frames);
	if (profile_is_cpu_time(profile) || profile->unit == LOG_UNIT_COUNT)
		json_coverage(json, profile);
	json_notices(json, &profile->notices);
	json_events(json, profile);
	json_begin_array(json, "processes");
	for (size_t i = 0; i < profile->processes.count; i++)
		json_process(json, profile, &profile->processes.at[i]);
	json_end_array(json);
	json_begin_array(json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.at[i].tid && profile->threads.at[i].weight)
			json_thread(json, profile, &profile->threads.at[i]);
	json_end_array(json);
	json_modules(json, profile);
	json_functions(json, report);
	json_syscalls(json, report);
	json_values(json, report);
	if (report->holders)
		json_locks(json, report);
	if (report->settings->callers)
		json_calls(json, report, true);
	if (report->settings->callees)
		json_calls(json, report, false);
	json_end_object(json);
}
