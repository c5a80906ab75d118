#include "profile/load/runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SECOND_NS INT64_C(1000000000)

enum { LISTED_RUNS = 4, SHOWN_DIGITS = 8 };

static int by_start(const void *left, const void *right)
{
	const struct log_input *a = left, *b = right;
	if (a->header.start_realtime_ns != b->header.start_realtime_ns)
		return a->header.start_realtime_ns < b->header.start_realtime_ns ? -1 : 1;
	return strcmp(a->path, b->path);
}

static uint64_t process_key(uint64_t run, const struct log_header *header, uint32_t pid)
{
	return hash_mix(hash_mix(hash_mix(1, run), header->pid_namespace), pid);
}

static bool same_boot(const struct log_header *a, const struct log_header *b)
{
	int64_t a_boot = (int64_t)(a->start_realtime_ns - a->start_ns);
	int64_t b_boot = (int64_t)(b->start_realtime_ns - b->start_ns);
	return llabs(a_boot - b_boot) < 60 * SECOND_NS;
}

/* A log that says it is running may have been killed long ago, but no better sign exists. */
static bool was_alive(const struct log_header *earlier, const struct log_header *root)
{
	if (!same_boot(earlier, root))
		return false;
	if (earlier->pid == root->pid)
		return earlier->state == LOG_EXECED &&
		       root->start_ns < earlier->end_ns + 5 * SECOND_NS;
	return earlier->state == LOG_RUNNING || earlier->end_ns >= root->start_ns;
}

/* A process whose environment was cleared starts a run of its own, though it is a descendant. */
static uint32_t find_ancestor(const struct recorded_log *logs, const struct intmap *latest,
			      const struct log_header *root)
{
	const uint32_t pids[] = {root->pid, root->parent_pid};
	for (size_t i = 0; i < COUNT_OF(pids) && root->flags & LOG_FLAG_RUN_ROOT; i++) {
		uint32_t index = intmap_get(latest, process_key(0, root, pids[i]));
		if (index != INTMAP_NONE && pids[i] && was_alive(&logs[index].file.header, root))
			return index;
	}
	return PROFILE_NONE;
}

static void assign_runs(struct recorded_log *logs, uint32_t first, uint32_t end)
{
	struct intmap firsts = {0}, latest = {0};
	for (uint32_t i = first; i < end; i++) {
		const struct log_header *header = &logs[i].file.header;
		uint32_t *run_first = intmap_slot(&firsts, header->run);
		if (*run_first == INTMAP_NONE) {
			uint32_t other = find_ancestor(logs, &latest, header);
			*run_first = other == PROFILE_NONE ? i : logs[other].first;
		}
		logs[i].first = *run_first;
		logs[i].run = logs[*run_first].file.header.run;
		*intmap_slot(&latest, process_key(0, header, header->pid)) = i;
	}
	intmap_free(&firsts);
	intmap_free(&latest);
}

/* Not so if the pid has merely been used again. */
static bool follows(const struct log_header *image, const struct log_header *earlier)
{
	return !(image->flags & LOG_FLAG_FORKED) && earlier->state != LOG_EXITED &&
	       earlier->cpu_end_ns <= image->cpu_end_ns;
}

static void link_images(struct recorded_log *logs, uint32_t first, uint32_t end)
{
	struct intmap latest = {0};
	for (uint32_t i = first; i < end; i++) {
		const struct log_header *header = &logs[i].file.header;
		logs[i].parent =
			intmap_get(&latest, process_key(logs[i].run, header, header->parent_pid));
		uint32_t *own = intmap_slot(&latest, process_key(logs[i].run, header, header->pid));
		bool is_next = *own != INTMAP_NONE && follows(header, &logs[*own].file.header);
		logs[i].previous = is_next ? *own : PROFILE_NONE;
		*own = i;
	}
	intmap_free(&latest);
}

struct run_id {
	char text[17];
};

static struct run_id run_id(const struct recorded_log *log)
{
	struct run_id id;
	snprintf(id.text, sizeof id.text, "%016" PRIx64, log->run);
	return id;
}

/* The newest runs that start before `end`, as "0123abcd (make), 4567ef01 (app)". */
static char *list_runs(const struct recorded_log *logs, uint32_t first, uint32_t end, int digits)
{
	char *list = xstrdup("");
	for (uint32_t i = end, listed = 0; i-- > first && listed <= LISTED_RUNS;) {
		if (logs[i].first != i)
			continue;
		AUTO_FREE char *start = list;
		if (listed++ == LISTED_RUNS)
			list = xformat("%s, ...", start);
		else
			list = xformat("%s%s%.*s (%s)", start, *start ? ", " : "", digits,
				       run_id(&logs[i]).text, log_comm(&logs[i].file.header).text);
	}
	return list;
}

static void mention_others(struct recording *recording, uint32_t first, uint32_t latest,
			   const char *path, uint32_t run_count)
{
	AUTO_FREE char *others = list_runs(recording->logs.at, first, latest, SHOWN_DIGITS);
	AUTO_FREE char *remedy = xformat("--all-runs merges them; --run takes one of %s", others);
	recording->has_other_runs = true;
	notices_inform(&recording->notices, "other-runs",
		       error_with_remedy(remedy, "%s holds %u runs; this is the latest, %.*s", path,
					 run_count, SHOWN_DIGITS,
					 run_id(&recording->logs.at[latest]).text));
}

static void keep_run(struct recording *recording, uint32_t first, uint32_t run_first)
{
	struct recorded_log *logs = recording->logs.at;
	uint32_t kept = first;
	for (uint32_t i = run_first; i < recording->logs.count; i++) {
		if (logs[i].first != run_first)
			continue;
		logs[kept] = logs[i];
		logs[kept++].first = first;
	}
	recording->logs.count = kept;
}

struct error *runs_choose(struct recording *recording, size_t first_log, const char *path,
			  const struct profile_options *options)
{
	struct recorded_log *logs = recording->logs.at;
	uint32_t first = (uint32_t)first_log, end = (uint32_t)recording->logs.count;
	qsort(logs + first, end - first, sizeof *logs, by_start);
	assign_runs(logs, first, end);

	const char *prefix = options->run ? options->run : "";
	uint32_t matches = 0, latest = first;
	for (uint32_t i = first; i < end; i++) {
		if (logs[i].first == i &&
		    !strncasecmp(run_id(&logs[i]).text, prefix, strlen(prefix))) {
			matches++;
			latest = i;
		}
	}
	if (options->run && matches != 1) {
		AUTO_FREE char *runs = list_runs(logs, first, end, matches ? 16 : SHOWN_DIGITS);
		AUTO_FREE char *remedy = xformat("its runs, newest first: %s", runs);
		return error_with_remedy(remedy, "%s has %s run whose id starts with '%s'", path,
					 matches ? "more than one" : "no", prefix);
	}
	if (matches > 1 && !options->all_runs)
		mention_others(recording, first, latest, path, matches);
	if (!options->all_runs)
		keep_run(recording, first, latest);
	recording->run_count += options->all_runs ? matches : 1;
	link_images(logs, first, (uint32_t)recording->logs.count);
	return NULL;
}
