/* The tables of processes, threads and labels. When there are many, namesakes share a row. */
#include <assert.h>
#include <string.h>

#include "profile/query/namesakes.h"
#include "psym/report/report.h"

enum { STANDARD_ROWS = 6, WALL_ROWS = 8, DETAIL_ROWS = 6, LEAST_DETAILED_PERCENT = 10 };

enum grouping { BY_PROCESS, BY_THREAD, BY_LABEL };

/* What shares a row. */
enum merging { MERGE_NONE, MERGE_DETAILS, MERGE_NAMES };

struct group {
	const char *name;
	const char *detail; /* what tells it from its namesakes, or NULL */
	uint32_t id, members;
	uint64_t weight, idle, by_activity[LOG_BLOCKED + 1];
};

struct groups {
	struct group *at;
	size_t count, capacity;
};

struct listing {
	const struct report *report;
	enum grouping grouping;
	const uint64_t *idle_by_thread; /* may be NULL */
	const char **details;		/* by process */
};

static int busiest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	if (a->weight - a->idle != b->weight - b->idle)
		return a->weight - a->idle < b->weight - b->idle ? 1 : -1;
	return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : strcmp(a->name, b->name);
}

/* Who a thread's weight belongs to. *member tells namesakes apart. */
static struct group identify(const struct listing *listing, const struct profile_thread *thread,
			     uint64_t *member)
{
	const struct profile_process *process =
		&listing->report->profile->processes.at[thread->process];
	enum grouping grouping = listing->grouping;
	if (grouping == BY_PROCESS) {
		*member = process_key(process);
		return (struct group){process->comm, listing->details[thread->process],
				      .id = process->pid};
	}
	*member = grouping == BY_THREAD ? hash_mix(process_key(process), thread->tid) : 0;
	return (struct group){.name = grouping == BY_THREAD ? thread->name : thread->label,
			      .id = thread->tid};
}

static struct groups gather(const struct listing *listing, enum merging merging)
{
	const struct profile *profile = listing->report->profile;
	struct groups groups = {0};
	struct intmap by_key = {0}, members = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		if (!thread->weight || (!thread->tid && listing->grouping != BY_PROCESS))
			continue;
		uint64_t member;
		struct group fresh = identify(listing, thread, &member);
		uint64_t key = hash_mix(1, (uintptr_t)fresh.name);
		if (merging == MERGE_DETAILS)
			key = hash_mix(key, (uintptr_t)fresh.detail);
		member = hash_mix(key, member);
		uint32_t *index = intmap_slot(&by_key, merging == MERGE_NONE ? member : key);
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)groups.count;
			*vector_add(&groups) = fresh;
		}
		assert(groups.at);
		struct group *group = &groups.at[*index];
		uint32_t *seen = intmap_slot(&members, member);
		group->members += *seen == INTMAP_NONE;
		*seen = 0;
		group->detail = group->detail == fresh.detail ? fresh.detail : NULL;
		group->weight += thread->weight;
		group->idle += listing->idle_by_thread ? listing->idle_by_thread[i] : 0;
		for (size_t k = 0; k < COUNT_OF(group->by_activity); k++)
			group->by_activity[k] += thread->by_activity[k];
	}
	intmap_free(&by_key);
	intmap_free(&members);
	if (groups.count)
		qsort(groups.at, groups.count, sizeof *groups.at, busiest_first);
	return groups;
}

static void add_name(struct table *table, const struct group *group, enum grouping grouping,
		     bool is_part)
{
	const char *detail = group->detail;
	if (is_part)
		table_cell(table, "  %s", detail ? detail : group->name);
	else if (detail && !strncmp(detail, group->name, strlen(group->name)) &&
		 strchr(detail, ' '))
		table_cell(table, "%s", detail);
	else if (detail)
		table_cell(table, "%s %s", group->name, detail);
	else
		table_cell(table, "%s",
			   *group->name || grouping != BY_LABEL ? group->name : "(none)");
}

static void add_row(struct table *table, const struct listing *listing, const struct group *group,
		    bool is_part)
{
	const struct profile *profile = listing->report->profile;
	enum grouping grouping = listing->grouping;
	weight_cell(table, profile, group->weight);
	if (profile_is_wall_time(profile)) {
		const uint64_t *by = group->by_activity;
		table_cell(table, "%s",
			   amount(LOG_UNIT_NS, by[LOG_IN_USER] + by[LOG_IN_SYSTEM]).text);
		table_cell(table, "%s", amount(LOG_UNIT_NS, by[LOG_RUNNABLE]).text);
		table_cell(table, "%s", amount(LOG_UNIT_NS, by[LOG_BLOCKED]).text);
	}
	add_name(table, group, grouping, is_part);
	if (grouping == BY_LABEL)
		return;
	if (group->members > 1)
		table_cell(table, "%s %s", amount(LOG_UNIT_COUNT, group->members).text,
			   grouping == BY_PROCESS ? "processes" : "threads");
	else
		table_cell(table, "%s %u", grouping == BY_PROCESS ? "pid" : "tid", group->id);
}

/* Below a row of namesakes, the heaviest of those that can be told apart. Returns their number. */
static size_t add_parts(struct table *table, const struct listing *listing,
			const struct group *whole, const struct groups *parts, size_t most)
{
	size_t count = 0, rows = 0;
	for (size_t i = 0; i < parts->count; i++)
		count += parts->at[i].name == whole->name;
	for (size_t i = 0; count > 1 && i < parts->count && rows < most; i++)
		if (parts->at[i].name == whole->name) {
			add_row(table, listing, &parts->at[i], true);
			rows++;
		}
	return rows;
}

static void print_table(const struct listing *listing, const struct groups *groups, size_t limit)
{
	static const char *const headings[] = {"Processes", "Threads", "Labels"};
	const struct report *report = listing->report;
	bool wall = profile_is_wall_time(report->profile);
	limit = with_last_row(limit, groups->count);
	print_heading(report, "%s", headings[listing->grouping]);
	struct table table = report_table(report);
	table_column(&table, wall ? "total" : "", COLUMN_NUMBER);
	if (wall) {
		table_column(&table, "running", COLUMN_NUMBER);
		table_column(&table, "for a CPU", COLUMN_NUMBER);
		table_column(&table, "blocked", COLUMN_NUMBER);
	}
	table_column(&table, "", COLUMN_NAME);
	if (listing->grouping != BY_LABEL)
		table_column(&table, "", COLUMN_ASIDE);
	struct groups parts = listing->grouping == BY_PROCESS ? gather(listing, MERGE_DETAILS)
							      : (struct groups){0};
	for (size_t i = 0, room = DETAIL_ROWS; i < groups->count && i < limit; i++) {
		const struct group *group = &groups->at[i];
		add_row(&table, listing, group, false);
		if (group->members > 1 &&
		    percent(group->weight, report->profile->total_weight) >= LEAST_DETAILED_PERCENT)
			room -= add_parts(&table, listing, group, &parts, room);
	}
	vector_free(&parts);
	table_print(&table);
	print_omitted(report, groups->count > limit ? groups->count - limit : 0);
}

/* Leaves the table out unless it has more than `least` members. Returns their number. */
static size_t print_grouping(struct listing listing, enum grouping grouping, size_t least)
{
	const struct report *report = listing.report;
	listing.grouping = grouping;
	size_t limit = side_limit(report, profile_is_wall_time(report->profile) ? WALL_ROWS
										: STANDARD_ROWS);
	struct groups groups = gather(&listing, MERGE_NONE);
	size_t members = groups.count;
	if (members > limit) {
		vector_free(&groups);
		groups = gather(&listing, MERGE_NAMES);
	}
	if (members > least || (grouping == BY_LABEL && members && *groups.at->name))
		print_table(&listing, &groups, limit);
	vector_free(&groups);
	return members;
}

void print_groups(const struct report *report, const uint64_t *idle_by_thread)
{
	struct string_pool texts = {0};
	AUTO_FREE const char **details = profile_distinctions(report->profile, &texts);
	struct listing listing = {report, .idle_by_thread = idle_by_thread, .details = details};
	size_t processes = print_grouping(listing, BY_PROCESS, 1);
	print_grouping(listing, BY_THREAD, processes);
	print_grouping(listing, BY_LABEL, 1);
	string_pool_free(&texts);
}
