#include "psym/top/table.h"

#include <sys/param.h>
#include <time.h>

#include "base/escape.h"
#include "base/short_name.h"
#include "export/threads.h"
#include "profile/query/totals.h"
#include "profile/units.h"
#include "psym/ui/terminal.h"

enum { NUMBER_COLUMNS = 28, PLACE_COLUMNS = 20, FEWEST_COLUMNS = 8 };

static const double IDLE_SECONDS = 2;

static char *fitted(const char *raw, const struct top_view *view, size_t taken)
{
	if (!view->columns)
		return escaped_text(raw);
	return shortened_name(raw, MAX(view->columns, taken + FEWEST_COLUMNS) - taken);
}

/* A killed process looks like an idle one, and a recording from elsewhere has another clock. */
static void print_state(FILE *out, const struct profile *profile)
{
	bool running = false;
	uint64_t lost = 0;
	const struct profile_process *latest = NULL;
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		running |= process->header.state == LOG_RUNNING;
		if (!latest || process->end_ns >= latest->end_ns)
			latest = process;
		for (size_t cause = 0; cause < LOG_LOSS_CAUSES; cause++)
			lost += process->header.lost[cause];
	}
	double silent = (double)time(NULL) -
			unit_value(LOG_UNIT_NS, profile->start_realtime_ns + profile->duration_ns);
	/* A program has no log while it is being loaded. */
	bool is_loading = latest && latest->header.state == LOG_EXECED;
	if ((running || is_loading) && silent < IDLE_SECONDS)
		fputs("running", out);
	else if (running)
		fprintf(out, "idle or killed for %.0f s", silent);
	else
		fputs("ended", out);
	if (lost)
		fprintf(out, ", %s samples lost", amount(LOG_UNIT_COUNT, lost).text);
}

static void print_heading(FILE *out, const struct profile *profile, const struct top_view *view)
{
	const char *command = profile->processes.count ? profile->processes.at[0].command : "";
	AUTO_FREE char *title = fitted(command, view, 0), *event = escaped_text(profile->event);
	fprintf(out, "%s%s%s\n", style(stdout, STYLE_BOLD), title, style(stdout, STYLE_PLAIN));
	print_state(out, profile);
	const char *part = profile->to_ns < profile->duration_ns ? "an earlier"
			   : profile->from_ns			 ? "last"
								 : "all";
	fprintf(out, "; %s %.1f s: %s of %s, %s samples\n\n", part,
		unit_value(LOG_UNIT_NS, profile->to_ns - MIN(profile->from_ns, profile->to_ns)),
		amount(profile->unit, profile->total_weight).text, event,
		amount(LOG_UNIT_COUNT, profile->sample_count).text);

	static const char *const titles[][2] = {
		[TOP_FUNCTIONS] = {"module", "function"},
		[TOP_MODULES] = {"module", "path"},
		[TOP_THREADS] = {"pid/tid", "thread"},
	};
	fprintf(out, "%s%7s %7s %10s  %-*s %s%s\n", style(stdout, STYLE_BOLD),
		view->by_total ? "self" : "*self", view->by_total ? "*total" : "total",
		unit_name(profile->unit), PLACE_COLUMNS, titles[view->rows][0],
		titles[view->rows][1], style(stdout, STYLE_PLAIN));
}

/* One more than there are modules: the last is for all that has none. */
static struct totals *module_totals(const struct profile *profile)
{
	AUTO_FREE uint32_t *groups = xcalloc(profile->nodes.count, sizeof *groups);
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		groups[i] =
			(uint32_t)MIN(node_function(profile, i)->module, profile->modules.count);
	return profile_group_totals(profile, groups, profile->modules.count + 1);
}

static struct totals *row_totals(const struct profile *profile, enum top_rows rows, size_t *count)
{
	if (rows == TOP_FUNCTIONS) {
		*count = profile->functions.count;
		return profile_function_totals(profile);
	}
	if (rows == TOP_MODULES) {
		*count = profile->modules.count + 1;
		return module_totals(profile);
	}
	*count = profile->threads.count;
	struct totals *totals = xcalloc(*count, sizeof *totals);
	for (size_t i = 0; i < *count; i++)
		totals[i].self = totals[i].total = profile->threads.at[i].weight;
	return totals;
}

static void print_names(FILE *out, const struct top_view *view, const char *place, const char *name)
{
	AUTO_FREE char *left = shortened_text(place, PLACE_COLUMNS);
	AUTO_FREE char *right = fitted(name, view, NUMBER_COLUMNS + PLACE_COLUMNS + 1);
	fprintf(out, "%s%s%s%*s %s\n", style(stdout, STYLE_DIM), left, style(stdout, STYLE_PLAIN),
		(int)(PLACE_COLUMNS - text_width(left)), "", right);
}

static void print_row(FILE *out, const struct profile *profile, const struct top_view *view,
		      uint32_t row)
{
	const struct profile_module *modules = profile->modules.at;
	if (view->rows == TOP_THREADS) {
		const struct profile_thread *thread = &profile->threads.at[row];
		AUTO_FREE char *title = thread_title(thread);
		AUTO_FREE char *ids =
			xformat("%u/%u", profile->processes.at[thread->process].pid, thread->tid);
		print_names(out, view, ids, title);
	} else if (view->rows == TOP_FUNCTIONS) {
		const struct profile_function *function = &profile->functions.at[row];
		const char *place = function->kind == FUNCTION_JIT ? "[jit]" : "";
		if (function->module != PROFILE_NONE)
			place = modules[function->module].name;
		print_names(out, view, place, function_label(function));
	} else if (row < profile->modules.count) {
		print_names(out, view, modules[row].name, modules[row].identity.path);
	} else {
		print_names(out, view, "[other]", "kernel, waiting, generated code");
	}
}

void top_print(FILE *out, const struct profile *profile, const struct top_view *view)
{
	print_heading(out, profile, view);
	size_t count;
	AUTO_FREE struct totals *totals = row_totals(profile, view->rows, &count);
	AUTO_FREE uint32_t *order = totals_order(totals, count, view->by_total);
	for (size_t i = 0; i < count && (!view->limit || i < view->limit); i++) {
		const struct totals *row = &totals[order[i]];
		if (!row->total)
			break;
		fprintf(out, "%6.1f%% %6.1f%% %10s  ", percent(row->self, profile->total_weight),
			percent(row->total, profile->total_weight),
			amount(profile->unit, view->by_total ? row->total : row->self).text);
		print_row(out, profile, view, order[i]);
	}
}
