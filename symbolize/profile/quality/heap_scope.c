#include "profile/quality/heap_scope.h"

#include <string.h>
#include <sys/param.h>

#include "profile/units.h"

/* Code, thread stacks and the allocator's own overhead are resident too. */
enum { NOTABLE_BYTES = 16 << 20 };

/* Memory that a runtime manages itself. */
struct own_heap {
	const char *name, *remedy;
	bool is_most; /* of what its programs allocate */
};

static bool is_node(const struct profile_process *process)
{
	AUTO_FREE char *program = xstrndup(process->command, strcspn(process->command, " "));
	return !strcmp(basename(program), "node") || !strcmp(basename(program), "nodejs");
}

static struct own_heap own_heap_of(const struct profile_process *process)
{
	if (process->runtimes[LOG_LANGUAGE_JAVA].name)
		return (struct own_heap){"the Java heap", "for that heap, use JDK Flight Recorder",
					 true};
	if (process->header.flags & LOG_FLAG_GO)
		return (struct own_heap){"Go's heap", "for that heap, use runtime/pprof", true};
	if (process->runtimes[LOG_LANGUAGE_PYTHON].name && !process->python_uses_malloc)
		return (struct own_heap){"Python's small objects",
					 "record with PYTHONMALLOC=malloc to count those", false};
	if (is_node(process))
		return (struct own_heap){"the JavaScript heap",
					 "for that heap, use node --heap-prof", true};
	return (struct own_heap){0};
}

/* 0 unless the blocks cover the same threads and time as the kernel's figure. */
static uint64_t comparable_growth(const struct profile *profile,
				  const struct profile_process *process)
{
	bool is_partial = profile->filtered || process->rotated_ns || process->damage ||
			  process->header.flags & (LOG_FLAG_WINDOWED | LOG_FLAG_SANDBOXED);
	for (size_t i = 0; i < LOG_LOSS_CAUSES; i++)
		is_partial |= process->header.lost[i] != 0;
	return is_partial ? 0 : process->resident_growth;
}

struct scope {
	const struct profile_process *process;
	struct own_heap own_heap;
	uint64_t growth;
	bool misses_most;
};

static struct scope scope_of(const struct profile *profile, const struct profile_process *process)
{
	struct scope scope = {.process = process,
			      .own_heap = own_heap_of(process),
			      .growth = comparable_growth(profile, process)};
	uint64_t rest = scope.growth - MIN(scope.growth, process->heap_peak);
	scope.misses_most =
		scope.own_heap.is_most || (rest >= NOTABLE_BYTES && rest > scope.growth / 2);
	return scope;
}

/* Peaks of different processes do not add up, so one process stands for all. */
static struct scope worst_scope(const struct profile *profile)
{
	struct scope worst = {0};
	for (size_t i = 0; i < profile->processes.count; i++) {
		if (profile->processes.at[i].lacks_event)
			continue;
		struct scope scope = scope_of(profile, &profile->processes.at[i]);
		if (scope.misses_most == worst.misses_most ? scope.growth > worst.growth
							   : scope.misses_most)
			worst = scope;
	}
	return worst;
}

static char *explained_growth(const struct profile *profile, struct scope scope)
{
	if (!scope.growth)
		return xstrdup("");
	AUTO_FREE char *whose =
		profile->processes.count > 1
			? xformat(" of %s (pid %u)", scope.process->comm, scope.process->pid)
			: xstrdup("");
	return xformat("; they explain %.0f%% of the %s growth in resident memory%s",
		       percent(MIN(scope.process->heap_peak, scope.growth), scope.growth),
		       amount(LOG_UNIT_BYTES, scope.growth).text, whose);
}

void explain_heap_scope(struct profile *profile)
{
	struct scope scope = profile->is_heap ? worst_scope(profile) : (struct scope){0};
	if (!scope.process)
		return;
	const char *remedy = scope.own_heap.remedy;
	if (!remedy && scope.misses_most)
		remedy = "-e page-faults shows which code touches the rest";
	AUTO_FREE char *explained = explained_growth(profile, scope);
	(scope.misses_most ? notices_warn : notices_inform)(
		&profile->notices, "alloc-scope",
		error_with_remedy(remedy, "only malloc and new are counted, not %s%s",
				  scope.own_heap.name ?: "mmap or other allocators", explained));
}
