/* The values that a probe recorded. */
#include "profile/query/values.h"

#include <inttypes.h>
#include <sys/param.h>

#include "psym/report/report.h"

enum { STANDARD_VALUES = 8, JSON_VALUES = 100, BAR_COLUMNS = 40 };

/* A register has no type: large values are most likely addresses, and the largest negative. */
static struct amount shown(uint64_t value)
{
	struct amount text = amount(LOG_UNIT_COUNT, value);
	if (~value >> 40 == 0)
		snprintf(text.text, sizeof text.text, "%" PRId64, (int64_t)value);
	else if (value >> 40)
		snprintf(text.text, sizeof text.text, "0x%" PRIx64, value);
	return text;
}

static void count_cell(struct table *table, const struct profile *profile, uint64_t count)
{
	table_cell(table, "%s %5.1f%%", amount(LOG_UNIT_COUNT, count).text,
		   percent(count, profile->sample_count));
}

static void print_most_frequent(const struct report *report, const struct value_summary *summary)
{
	struct table table = report_table(report);
	table_column(&table, "samples", COLUMN_NUMBER);
	table_column(&table, "most frequent", COLUMN_NUMBER);
	size_t limit = side_limit(report, STANDARD_VALUES);
	for (size_t i = 0; i < summary->distinct.count && i < limit; i++) {
		count_cell(&table, report->profile, summary->distinct.at[i].count);
		table_cell(&table, "%s", shown(summary->distinct.at[i].value).text);
	}
	table_print(&table);
}

static void print_histogram(const struct report *report, const struct value_summary *summary)
{
	static const char bar[BAR_COLUMNS + 1] = "########################################";
	uint64_t highest = 1;
	for (unsigned i = 0; i < VALUE_BUCKETS; i++)
		highest = MAX(highest, summary->buckets[i]);
	putc('\n', report->out);
	struct table table = report_table(report);
	table_column(&table, "samples", COLUMN_NUMBER);
	table_column(&table, "from", COLUMN_NUMBER);
	table_column(&table, "to", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	for (unsigned i = 0; i < VALUE_BUCKETS; i++) {
		struct value_range range = value_bucket(summary, i);
		if (!range.count)
			continue;
		count_cell(&table, report->profile, range.count);
		table_cell(&table, "%s", shown(range.from).text);
		table_cell(&table, "%s", shown(range.to).text);
		table_cell(&table, "%.*s",
			   (int)((BAR_COLUMNS * range.count + highest - 1) / highest), bar);
	}
	table_print(&table);
}

void print_values(const struct report *report)
{
	const struct profile *profile = report->profile;
	for (size_t i = 0; i < profile->value_names.count && profile->sample_count; i++) {
		struct value_summary summary = profile_summarise_value(profile, i);
		print_heading(report, "Values of %s: %s distinct, from %s to %s",
			      profile->value_names.at[i],
			      amount(LOG_UNIT_COUNT, summary.distinct.count).text,
			      shown(summary.min).text, shown(summary.max).text);
		print_most_frequent(report, &summary);
		if (summary.distinct.count > 1)
			print_histogram(report, &summary);
		vector_free(&summary.distinct);
	}
}

static void json_value(struct json *json, const struct value_summary *summary, const char *key,
		       uint64_t value)
{
	if (summary->is_signed)
		json_int(json, key, (int64_t)value);
	else
		json_uint(json, key, value);
}

static void json_distribution(struct json *json, const struct value_summary *summary, size_t limit)
{
	json_begin_array(json, "most_frequent");
	for (size_t i = 0; i < summary->distinct.count && i < limit; i++) {
		json_begin_object(json, NULL);
		json_value(json, summary, "value", summary->distinct.at[i].value);
		json_uint(json, "count", summary->distinct.at[i].count);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "histogram");
	for (unsigned i = 0; i < VALUE_BUCKETS; i++) {
		struct value_range range = value_bucket(summary, i);
		if (!range.count)
			continue;
		json_begin_object(json, NULL);
		json_value(json, summary, "from", range.from);
		json_value(json, summary, "to", range.to);
		json_uint(json, "count", range.count);
		json_end_object(json);
	}
	json_end_array(json);
}

void json_values(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;
	json_begin_array(json, "values");
	for (size_t i = 0; i < profile->value_names.count; i++) {
		struct value_summary summary = profile_summarise_value(profile, i);
		json_begin_object(json, NULL);
		json_string(json, "name", profile->value_names.at[i]);
		json_uint(json, "distinct", summary.distinct.count);
		if (summary.distinct.count) {
			json_value(json, &summary, "min", summary.min);
			json_value(json, &summary, "max", summary.max);
			json_double(json, "mean", summary.mean);
		}
		json_distribution(json, &summary, bound(report->settings->limit, JSON_VALUES));
		json_end_object(json);
		vector_free(&summary.distinct);
	}
	json_end_array(json);
}
