/* The tables of processes, threads and labels. When there are many, namesakes share a row. */
#include <assert.h>
#include <string.h>

#include "psym/report/report.h"

enum { STANDARD_ROWS = 6, WALL_THREAD_ROWS = 12 };

enum grouping { BY_PROCESS, BY_THREAD, BY_LABEL };

struct group {
	const char *name;
	uint32_t id, members;
	uint64_t weight, by_activity[LOG_BLOCKED + 1];
};

struct groups {
	struct group *at;
	size_t count, capacity;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : strcmp(a->name, b->name);
}

/* Who a thread's weight belongs to. *member tells namesakes apart. */
static struct group identify(const struct profile *profile, const struct profile_thread *thread,
			     enum grouping grouping, uint64_t *member)
{
	const struct profile_process *process = &profile->processes.at[thread->process];
	if (grouping == BY_PROCESS) {
		*member = process_key(process);
		return (struct group){.name = process->comm, .id = process->pid};
	}
	*member = grouping == BY_THREAD ? hash_mix(process_key(process), thread->tid) : 0;
	return (struct group){.name = grouping == BY_THREAD ? thread->name : thread->label,
			      .id = thread->tid};
}

static struct groups gather(const struct profile *profile, enum grouping grouping, bool by_name)
{
	struct groups groups = {0};
	struct intmap by_key = {0}, members = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		if (!thread->weight || (!thread->tid && grouping != BY_PROCESS))
			continue;
		uint64_t member;
		struct group fresh = identify(profile, thread, grouping, &member);
		uint64_t name_key = hash_mix(1, (uintptr_t)fresh.name);
		member = hash_mix(name_key, member);
		uint32_t *index = intmap_slot(&by_key, by_name ? name_key : member);
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)groups.count;
			*vector_add(&groups) = fresh;
		}
		assert(groups.at);
		struct group *group = &groups.at[*index];
		uint32_t *seen = intmap_slot(&members, member);
		group->members += *seen == INTMAP_NONE;
		*seen = 0;
		group->weight += thread->weight;
		for (size_t k = 0; k < COUNT_OF(group->by_activity); k++)
			group->by_activity[k] += thread->by_activity[k];
	}
	intmap_free(&by_key);
	intmap_free(&members);
	if (groups.count)
		qsort(groups.at, groups.count, sizeof *groups.at, heaviest_first);
	return groups;
}

static void add_row(struct table *table, const struct profile *profile, const struct group *group,
		    enum grouping grouping)
{
	weight_cell(table, profile, group->weight);
	if (profile_is_wall_time(profile)) {
		const uint64_t *by = group->by_activity;
		table_cell(table, "%s",
			   amount(LOG_UNIT_NS, by[LOG_IN_USER] + by[LOG_IN_SYSTEM]).text);
		table_cell(table, "%s", amount(LOG_UNIT_NS, by[LOG_RUNNABLE]).text);
		table_cell(table, "%s", amount(LOG_UNIT_NS, by[LOG_BLOCKED]).text);
	}
	table_cell(table, "%s", *group->name || grouping != BY_LABEL ? group->name : "(none)");
	if (grouping == BY_LABEL)
		return;
	if (group->members > 1)
		table_cell(table, "%s %s", amount(LOG_UNIT_COUNT, group->members).text,
			   grouping == BY_PROCESS ? "processes" : "threads");
	else
		table_cell(table, "%s %u", grouping == BY_PROCESS ? "pid" : "tid", group->id);
}

static void print_table(const struct report *report, const struct groups *groups,
			enum grouping grouping, size_t limit)
{
	static const char *const headings[] = {"Processes", "Threads", "Labels"};
	bool wall = profile_is_wall_time(report->profile);
	limit = with_last_row(limit, groups->count);
	print_heading(report, "%s", headings[grouping]);
	struct table table = report_table(report);
	table_column(&table, wall ? "total" : "", COLUMN_NUMBER);
	if (wall) {
		table_column(&table, "running", COLUMN_NUMBER);
		table_column(&table, "for a CPU", COLUMN_NUMBER);
		table_column(&table, "blocked", COLUMN_NUMBER);
	}
	table_column(&table, "", COLUMN_NAME);
	if (grouping != BY_LABEL)
		table_column(&table, "", COLUMN_ASIDE);
	for (size_t i = 0; i < groups->count && i < limit; i++)
		add_row(&table, report->profile, &groups->at[i], grouping);
	table_print(&table);
	print_omitted(report, groups->count > limit ? groups->count - limit : 0);
}

/* Leaves the table out unless it has more than `least` members. Returns their number. */
static size_t print_grouping(const struct report *report, enum grouping grouping, size_t least)
{
	const struct profile *profile = report->profile;
	size_t limit = side_limit(report,
				  profile_is_wall_time(profile) ? WALL_THREAD_ROWS : STANDARD_ROWS);
	struct groups groups = gather(profile, grouping, false);
	size_t members = groups.count;
	if (members > limit) {
		vector_free(&groups);
		groups = gather(profile, grouping, true);
	}
	if (members > least || (grouping == BY_LABEL && members && *groups.at->name))
		print_table(report, &groups, grouping, limit);
	vector_free(&groups);
	return members;
}

void print_groups(const struct report *report)
{
	size_t processes = print_grouping(report, BY_PROCESS, 1);
	print_grouping(report, BY_THREAD, processes);
	print_grouping(report, BY_LABEL, 1);
}
