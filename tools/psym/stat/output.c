#include "psym/stat/output.h"

#include <string.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/json.h"
#include "profile/units.h"
#include "psym/ui/json_units.h"
#include "psym/ui/table.h"

static void add_row(struct table *table, const char *value, const char *name, const char *aside)
{
	table_cell(table, "%s", value);
	table_cell(table, "%s", name);
	table_cell(table, "%s", aside);
}

/* To be freed. */
static char *aside_of(const tallies *list, const struct tally *tally)
{
	static const struct {
		const char *part, *whole, *unit;
		double scale;
	} ratios[] = {
		{"instructions", "cycles", " per cycle", 1},
		{"branch-misses", "branches", "% of branches", 100},
		{"cache-misses", "cache-references", "% of references", 100},
	};
	if (tally->running_share < 0.999)
		return xformat("estimated from %.0f%% of the time", 100 * tally->running_share);
	for (size_t i = 0; i < COUNT_OF(ratios); i++) {
		const struct tally *whole = tallies_find(list, ratios[i].whole);
		if (!strcmp(tally->counter.name, ratios[i].part) && whole && whole->count)
			return xformat("%.2f%s",
				       ratios[i].scale * (double)tally->count /
					       (double)whole->count,
				       ratios[i].unit);
	}
	return xstrdup("");
}

static void add_tallies(struct table *table, const tallies *list)
{
	const char *last_obstacle = NULL;
	for (const struct tally *tally = list->at; tally < list->at + list->count; tally++) {
		AUTO_FREE char *aside = tally->obstacle ? NULL : aside_of(list, tally);
		bool is_repeat = tally->obstacle && tally->obstacle == last_obstacle;
		add_row(table, aside ? amount(LOG_UNIT_COUNT, tally->count).text : "unavailable",
			tally->counter.name, is_repeat ? "likewise" : aside ?: tally->obstacle);
		last_obstacle = tally->obstacle;
	}
}

void print_statistics(FILE *out, const struct statistics *statistics)
{
	fputs("\nTotals for", out);
	for (char *const *word = statistics->command; *word; word++) {
		putc(' ', out);
		put_text(out, *word);
	}
	fputs(" and all that it started\n", out);
	uint64_t cpu_ns = statistics->user_ns + statistics->system_ns;
	AUTO_FREE char *load =
		xformat("%.2f CPUs busy", percent(cpu_ns, statistics->elapsed_ns) / 100);
	struct table table = {.out = out, .keeps_names_whole = true};
	table_column(&table, "", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	add_row(&table, amount(LOG_UNIT_NS, statistics->elapsed_ns).text, "elapsed", "");
	add_row(&table, amount(LOG_UNIT_NS, cpu_ns).text, "cpu", load);
	add_row(&table, amount(LOG_UNIT_NS, statistics->user_ns).text, "user", "");
	add_row(&table, amount(LOG_UNIT_NS, statistics->system_ns).text, "system", "");
	add_row(&table, amount(LOG_UNIT_BYTES, statistics->peak_memory_bytes).text, "peak memory",
		"of the largest process");
	add_tallies(&table, &statistics->tallies);
	table_print(&table);
	if (statistics->left_processes)
		fputs("Some of its processes still run. Only the processor's counters include them.\n",
		      out);
}

static void json_tally(struct json *json, const struct tally *tally)
{
	json_begin_object(json, NULL);
	json_string(json, "name", tally->counter.name);
	json_string(json, "status", tally->obstacle ? "unavailable" : "ok");
	if (tally->obstacle)
		json_null(json, "count");
	else
		json_uint(json, "count", tally->count);
	json_double(json, "running_share", tally->running_share);
	json_string(json, "note", tally->obstacle);
	json_end_object(json);
}

void print_statistics_json(FILE *out, const struct statistics *statistics)
{
	struct json json = {.out = out, .indented_levels = 2};
	int status = statistics->status;
	json_begin_object(&json, NULL);
	json_begin_array(&json, "command");
	for (char *const *word = statistics->command; *word; word++)
		json_string(&json, NULL, *word);
	json_end_array(&json);
	json_int(&json, "exit_status",
		 WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
	json_seconds(&json, "elapsed_seconds", statistics->elapsed_ns);
	json_seconds(&json, "seconds", statistics->user_ns + statistics->system_ns);
	json_seconds(&json, "user_seconds", statistics->user_ns);
	json_seconds(&json, "system_seconds", statistics->system_ns);
	json_uint(&json, "peak_memory_bytes", statistics->peak_memory_bytes);
	json_bool(&json, "left_processes", statistics->left_processes);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < statistics->tallies.count; i++)
		json_tally(&json, &statistics->tallies.at[i]);
	json_end_array(&json);
	json_end_object(&json);
}
