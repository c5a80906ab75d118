/* Waits by lock, and what the holders of mutexes did meanwhile. */
#include <inttypes.h>
#include <string.h>

#include "profile/query/own_code.h"
#include "profile/query/waits.h"
#include "psym/report/report.h"

enum { STANDARD_LOCKS = 10, STANDARD_OTHERS = 5, STANDARD_STACKS = 3, STANDARD_DEPTH = 5 };
enum { FIGURE_COLUMNS = 40 };

/* A condition variable or an rwlock has its words in the middle. */
enum { LARGEST_LOCK_BYTES = 56 };

struct locks {
	const struct report *report;
	const struct profile *profile, *holders;
	bool *holders_own;
	struct stack_sums waits, holds;
	struct intmap hold_by_key;
	uint32_t *order; /* by falling time */
};

static struct locks gather(const struct report *report, bool all_frames, size_t depth)
{
	const struct profile *profile = report->profile, *holders = report->holders;
	struct locks locks = {report, profile, holders,
			      .holders_own = profile_own_functions(holders)};
	locks.waits = profile_lock_sums(profile, report->is_own, all_frames, depth);
	locks.holds = profile_lock_sums(holders, locks.holders_own, all_frames, depth);
	for (uint32_t i = 0; i < holders->locks.count; i++)
		*intmap_slot(&locks.hold_by_key, holders->locks.at[i].key) = i;
	AUTO_FREE struct totals *keys = xcalloc(profile->locks.count, sizeof *keys);
	for (size_t i = 0; i < profile->locks.count; i++)
		keys[i].self = locks.waits.groups.at[i].weight;
	locks.order = totals_order(keys, profile->locks.count, false);
	return locks;
}

static void release(struct locks *locks)
{
	stack_sums_free(&locks->waits);
	stack_sums_free(&locks->holds);
	intmap_free(&locks->hold_by_key);
	free(locks->holders_own);
	free(locks->order);
}

static const struct stack_group *holds_of(const struct locks *locks, uint32_t lock)
{
	static const struct stack_group none;
	uint32_t index = intmap_get(&locks->hold_by_key, locks->profile->locks.at[lock].key);
	return index == INTMAP_NONE ? &none : &locks->holds.groups.at[index];
}

/* A stripped libc leaves some of its ways to take a mutex without a name. */
static struct lock_kind kind_of(const struct locks *locks, uint32_t lock)
{
	return holds_of(locks, lock)->weight ? (struct lock_kind){"mutex", true, false}
					     : *locks->profile->locks.at[lock].kind;
}

/* To be freed; NULL if it lies in no variable. */
static char *variable_name(const struct profile_lock *lock)
{
	if (!lock->variable)
		return NULL;
	uint64_t offset = lock->address - lock->variable_start;
	bool is_whole = !offset ||
			(lock->kind->has_inner_words && lock->variable_size <= LARGEST_LOCK_BYTES);
	return is_whole ? xstrdup(lock->variable) : xformat("%s+%" PRIu64, lock->variable, offset);
}

static void add_lock(struct table *table, const struct locks *locks, uint32_t index)
{
	const struct profile *profile = locks->profile;
	const struct profile_lock *lock = &profile->locks.at[index];
	const char *kind = kind_of(locks, index).name;
	AUTO_FREE char *variable = variable_name(lock);
	if (variable)
		table_cell(table, "%s %s in %s", kind, variable, lock->module);
	else if (lock->module)
		table_cell(table, "%s at %s+0x%" PRIx64, kind, lock->module, lock->address);
	else if (lock->address)
		table_cell(table, "%s at 0x%" PRIx64 " in pid %u", kind, lock->address,
			   profile->processes.at[lock->process].pid);
	else
		table_cell(table, "%s, not told apart", kind);
}

static void add_figures(struct table *table, const struct profile *profile, uint64_t waited,
			uint64_t held, uint32_t threads)
{
	weight_cell(table, profile, waited);
	table_cell(table, "%s", held ? amount(LOG_UNIT_NS, held).text : "");
	table_cell(table, "%s", amount(LOG_UNIT_COUNT, threads).text);
}

static void add_stacks(struct table *table, const struct locks *locks,
		       const struct stack_group *group, bool are_holds, size_t most)
{
	for (size_t i = 0; i < group->stacks.count && i < most; i++) {
		const struct summed_stack *stack = &group->stacks.at[i];
		add_figures(table, locks->profile, are_holds ? 0 : stack->weight,
			    are_holds ? stack->weight : 0, stack->thread_count);
		add_stack_cells(table, are_holds ? locks->holders : locks->profile,
				are_holds ? "  holder:" : " ", stack->functions, stack->depth,
				FIGURE_COLUMNS);
		if (!stack->line)
			continue;
		for (size_t k = 1; k < table->columns.count; k++)
			table_cell(table, "%s", "");
		table_cell(table, "    at %s:%u", basename(stack->file), stack->line);
	}
}

/* Returns how many there are. */
static size_t print_table(const struct locks *locks, bool of_exclusive)
{
	const struct report *report = locks->report;
	size_t limit = of_exclusive ? bound(report->settings->limit, STANDARD_LOCKS)
				    : side_limit(report, STANDARD_OTHERS);
	size_t rows = 0, stacks = side_limit(report, of_exclusive ? STANDARD_STACKS : 1);
	struct table table = report_table(report);
	table_column(&table, "waited", COLUMN_NUMBER);
	table_column(&table, of_exclusive ? "held" : "", COLUMN_NUMBER);
	table_column(&table, "threads", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_NAME);
	for (size_t i = 0; i < locks->profile->locks.count; i++) {
		uint32_t lock = locks->order[i];
		const struct stack_group *waits = &locks->waits.groups.at[lock];
		if (!waits->weight || kind_of(locks, lock).is_exclusive != of_exclusive ||
		    rows++ >= limit)
			continue;
		add_figures(&table, locks->profile, waits->weight, holds_of(locks, lock)->weight,
			    waits->thread_count);
		add_lock(&table, locks, lock);
		add_stacks(&table, locks, waits, false, stacks);
		add_stacks(&table, locks, holds_of(locks, lock), true, stacks);
	}
	if (!rows) {
		vector_free(&table.columns);
		return 0;
	}
	print_heading(report, of_exclusive ? "Locks" : "Conditions, semaphores and other futexes");
	table_print(&table);
	print_omitted(report, rows > limit ? rows - limit : 0);
	return rows;
}

void print_locks(const struct report *report)
{
	uint64_t depth = report->settings->depth;
	struct locks locks = gather(report, !depth, bound(depth, STANDARD_DEPTH));
	if (!print_table(&locks, true))
		fputs("\nNo thread was seen blocked on a lock.\n", report->out);
	print_table(&locks, false);
	release(&locks);
}

static void json_stacks(struct json *json, const char *key, const struct profile *profile,
			const struct stack_group *group)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < group->stacks.count; i++) {
		const struct summed_stack *stack = &group->stacks.at[i];
		json_begin_object(json, NULL);
		json_seconds(json, "seconds", stack->weight);
		json_uint(json, "threads", stack->thread_count);
		json_string(json, "file", stack->file);
		if (stack->line)
			json_uint(json, "line", stack->line);
		else
			json_null(json, "line");
		json_frames(json, profile, stack->functions, stack->depth);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_lock(struct json *json, const struct locks *locks, uint32_t index)
{
	const struct profile_lock *lock = &locks->profile->locks.at[index];
	const struct stack_group *waits = &locks->waits.groups.at[index];
	AUTO_FREE char *variable = variable_name(lock);
	json_begin_object(json, NULL);
	json_string(json, "kind", kind_of(locks, index).name);
	json_bool(json, "exclusive", kind_of(locks, index).is_exclusive);
	json_string(json, "variable", variable);
	json_string(json, "module", lock->module);
	if (lock->address)
		json_address(json, "address", lock->address);
	else
		json_null(json, "address");
	if (lock->address && !lock->module)
		json_uint(json, "pid", locks->profile->processes.at[lock->process].pid);
	else
		json_null(json, "pid");
	json_seconds(json, "seconds", waits->weight);
	json_seconds(json, "held_seconds", holds_of(locks, index)->weight);
	json_uint(json, "threads", waits->thread_count);
	json_stacks(json, "waiters", locks->profile, waits);
	json_stacks(json, "holders", locks->holders, holds_of(locks, index));
	json_end_object(json);
}

void json_locks(struct json *json, const struct report *report)
{
	struct locks locks = gather(report, true, bound(report->settings->depth, SIZE_MAX));
	json_begin_array(json, "locks");
	for (size_t i = 0; i < locks.profile->locks.count; i++)
		if (locks.waits.groups.at[locks.order[i]].weight)
			json_lock(json, &locks, locks.order[i]);
	json_end_array(json);
	release(&locks);
}

uint64_t contended_weight(const struct profile *profile)
{
	uint64_t weight = 0;
	for (size_t i = 0; i < profile->lock_uses.count; i++) {
		struct lock_use use = profile->lock_uses.at[i];
		if (profile->locks.at[use.lock].kind->is_exclusive)
			weight += profile->samples.at[use.sample].weight;
	}
	return weight;
}
