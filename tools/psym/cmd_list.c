/* psym list: every event, tried on this machine. */
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "abi/counters.h"
#include "base/json.h"
#include "psym/cli/options.h"
#include "psym/launch/trial.h"
#include "psym/ui/table.h"
#include "psym/ui/terminal.h"

struct listed_event {
	const char *name, *alias, *meaning;
	enum log_event_status status;
	const char *reason; /* NULL if it works as asked */
};

typedef VECTOR(struct listed_event) event_list;

static const char *const status_words[] = {"works", "degraded", "unavailable"};

static bool as_json;

static void add_event(event_list *list, const char *name, const char *meaning,
		      enum log_event_status otherwise, const char *reason)
{
	*vector_add(list) =
		(struct listed_event){name, "", meaning, reason ? otherwise : LOG_EVENT_OK, reason};
}

static const char *obstacle_to(const struct counter *counter)
{
	if (counter->kind == COUNTER_IN_KERNEL)
		return COUNTER_IN_KERNEL_REASON;
	bool is_faults = counter->kind == COUNTER_FAULTS;
	return trial_refusal(try_sampling((struct perf_event_attr){
		.type = counter->type,
		.config = is_faults ? PERF_COUNT_SW_PAGE_FAULTS_MIN : counter->config}));
}

static const char *obstacle_to_probes(void)
{
	struct utsname system;
	if (uname(&system) || strcmp(system.machine, "x86_64") != 0)
		return "probes work only on x86-64";
	int result = try_breakpoint();
	return result == ENOENT ? "this machine offers no hardware breakpoints"
				: trial_refusal(result);
}

static event_list try_all(void)
{
	event_list list = {0};
	bool has_perf = !try_sampling((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
							       .config = PERF_COUNT_SW_TASK_CLOCK});
	add_event(&list, "cpu",
		  has_perf ? "CPU time (the default)"
			   : "CPU time (the default), by the timer engine",
		  LOG_EVENT_OK, NULL);
	add_event(&list, "wall", "time running, waiting for a CPU and blocked", LOG_EVENT_DEGRADED,
		  access("/proc/self/syscall", R_OK)
			  ? "without /proc/self/syscall, waiting time has no stacks"
			  : NULL);
	add_event(&list, "alloc", "bytes allocated, and those still live", LOG_EVENT_OK, NULL);
	for (const struct counter *counter = counter_table; *counter->name; counter++) {
		add_event(&list, counter->name, counter->meaning, LOG_EVENT_UNAVAILABLE,
			  obstacle_to(counter));
		struct listed_event *added = &list.at[list.count - 1];
		added->alias = counter->alias;
		if (added->reason && counter_is_cycles(counter))
			added->meaning = "processor cycles; here the clock is sampled instead";
	}
	/* Instructions retired has this code on Intel and AMD; a PMU takes almost any. */
	struct counter raw = {.type = PERF_TYPE_RAW, .config = 0xc0};
	add_event(&list, "rNNNN", "a raw code from the processor's manual, such as r01c2",
		  LOG_EVENT_UNAVAILABLE, obstacle_to(&raw));
	add_event(&list, "probes", "calls of a function, with psym record --probe",
		  LOG_EVENT_UNAVAILABLE, obstacle_to_probes());
	return list;
}

static bool same_reason(const struct listed_event *a, const struct listed_event *b)
{
	return !strcmp(a->reason ?: "", b->reason ?: "");
}

/* Prints the events that share the reason of the first, unless an earlier one has it too. */
static void print_group(const event_list *list, const struct listed_event *first)
{
	for (const struct listed_event *earlier = list->at; earlier < first; earlier++)
		if (same_reason(earlier, first))
			return;
	printf("%s%s%s%s%s\n", first == list->at ? "" : "\n", style(stdout, STYLE_BOLD),
	       first->reason ? "Not here: " : "Events for psym record -e and PSAMP_EVENT",
	       first->reason ?: "", style(stdout, STYLE_PLAIN));
	struct table table = {.out = stdout, .keeps_names_whole = true};
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	table_column(&table, "", COLUMN_ASIDE);
	for (const struct listed_event *event = first; event < list->at + list->count; event++) {
		if (!same_reason(event, first))
			continue;
		table_cell(&table, "%s", event->name);
		table_cell(&table, "%s", status_words[event->status]);
		table_cell(&table, "%s", event->meaning);
	}
	table_print(&table);
}

static void print_json(const event_list *list)
{
	struct json json = {.out = stdout, .indented_levels = 2};
	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	for (const struct listed_event *event = list->at; event < list->at + list->count; event++) {
		json_begin_object(&json, NULL);
		json_string(&json, "name", event->name);
		json_string(&json, "alias", *event->alias ? event->alias : NULL);
		json_string(&json, "meaning", event->meaning);
		json_string(&json, "status", event->reason ? status_words[event->status] : "ok");
		json_string(&json, "note", event->reason);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static int run_list(const struct arguments *arguments)
{
	if (arguments->operand_count)
		usage_error("psym list takes no operands");
	event_list list = try_all();
	if (as_json)
		print_json(&list);
	for (size_t i = 0; i < list.count && !as_json; i++)
		print_group(&list, &list.at[i]);
	vector_free(&list);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.operands = "",
	.summary = "show the events, which of them work here, and why the rest do not",
	.details =
		"Each event is tried as the current user, so run it where the program will run.\n",
	.examples = "psym list\n"
		    "psym record -e cpu,page-faults -- ./app\n"
		    "psym record -e cache-misses -c 10000 -- ./app\n",
	.flags =
		(const struct flag[]){
			{"json", 0, FLAG_SWITCH, &as_json, NULL, "print one JSON object"},
			{0},
		},
	.run = run_list,
};
