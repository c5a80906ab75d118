#include "base/json.h"
#include "profile/units.h"
#include "psym/diff/output.h"

/* The members of the object that describes a change. Means are not whole numbers of the unit. */
static void write_change(struct json *json, const struct comparison *comparison,
			 const struct change *change)
{
	static const char *const verdicts[] = {
		[WITHIN_NOISE] = "noise", [GREW] = "more", [SHRANK] = "less"};
	double scale = unit_value(comparison->profiles[AFTER]->unit, 1);
	json_double(json, "before", scale * change->before);
	json_double(json, "after", scale * change->after);
	json_double(json, "change", scale * (change->after - change->before));
	json_double(json, "percent", 100 * (change->after - change->before) / change->before);
	json_double(json, "drift", scale * change->drift * change->before);
	json_double(json, "noise", scale * change->noise);
	json_string(json, "verdict", verdicts[change->verdict]);
}

static void write_change_as(struct json *json, const char *key, const struct comparison *comparison,
			    const struct change *change)
{
	json_begin_object(json, key);
	write_change(json, comparison, change);
	json_end_object(json);
}

static void write_names(struct json *json, const struct comparison *comparison, uint32_t index)
{
	struct matched_function function = {0};
	if (index != PROFILE_NONE)
		function = comparison->matching.functions.at[index];
	json_string(json, "name", function.name);
	json_string(json, "module", function.module);
	json_string(json, "file", function.file);
	if (function.first_line)
		json_uint(json, "first_line", function.first_line);
}

static void write_side(struct json *json, const char *key, const struct diff *diff, enum side side)
{
	json_begin_object(json, key);
	json_begin_array(json, "paths");
	for (char *const *path = diff->paths[side]; *path; path++)
		json_string(json, NULL, *path);
	json_end_array(json);
	json_uint(json, "runs", diff->comparison->runs[side]);
	json_uint(json, "samples", diff->comparison->profiles[side]->sample_count);
	json_end_object(json);
}

static void write_functions(struct json *json, const struct comparison *comparison)
{
	size_t count = comparison->matching.functions.count;
	AUTO_FREE uint32_t *order = changes_order(comparison->charged, count);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < count; i++) {
		json_begin_object(json, NULL);
		write_names(json, comparison, order[i]);
		write_change_as(json, "self", comparison, &comparison->self[order[i]]);
		write_change_as(json, "total", comparison, &comparison->total[order[i]]);
		write_change_as(json, "charged", comparison, &comparison->charged[order[i]]);
		write_change_as(json, "blamed", comparison, &comparison->blamed[order[i]]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_gate(struct json *json, const struct diff *diff)
{
	json_double(json, "fail_above_percent", diff->fail_above);
	json_begin_array(json, "regressions");
	for (size_t i = 0; i < diff->regressions.found.count; i++) {
		const struct regression *regression = &diff->regressions.found.at[i];
		json_begin_object(json, NULL);
		write_names(json, diff->comparison, regression->function);
		json_string(json, "measure", regression->measure);
		write_change(json, diff->comparison, regression->change);
		json_end_object(json);
	}
	json_end_array(json);
}

void diff_write_json(FILE *out, const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	struct json json = {.out = out, .indented_levels = 2};
	json_begin_object(&json, NULL);
	json_string(&json, "event", comparison->profiles[AFTER]->event);
	json_string(&json, "unit", unit_name(comparison->profiles[AFTER]->unit));
	write_side(&json, "before", diff, BEFORE);
	write_side(&json, "after", diff, AFTER);
	write_change_as(&json, "whole", comparison, &comparison->whole);
	json_double(&json, "shift_percent", 100 * comparison->shift);
	json_double(&json, "drift_percent", 100 * comparison->drift);
	json_double(&json, "drift_limit_percent", 100 * comparison->drift_limit);
	if (diff->fail_above >= 0)
		write_gate(&json, diff);
	write_functions(&json, comparison);
	json_end_object(&json);
}
