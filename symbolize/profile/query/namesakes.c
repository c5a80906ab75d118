#include "profile/query/namesakes.h"

#include <fnmatch.h>
#include <string.h>

/* How many processes of each name have each word. The key of "" counts the processes. */
struct census {
	struct string_pool *pool;
	struct intmap counts;
};

static uint32_t *count_of(struct census *census, const struct profile_process *process,
			  const char *word)
{
	uint32_t *count =
		intmap_slot(&census->counts, pair_key(intern_id(census->pool, process->comm),
						      intern_id(census->pool, word)));
	if (*count == INTMAP_NONE)
		*count = 0;
	return count;
}

static const char *next_argument(const struct profile_process *process, const char *argument)
{
	const char *start = process->arguments.text;
	argument = argument ? strchr(argument, 0) + 1 : start;
	return start && argument < start + process->arguments.size ? argument : NULL;
}

static void count_words(struct census *census, const struct profile_process *process)
{
	struct intmap seen = {0};
	++*count_of(census, process, "");
	for (const char *word = NULL; (word = next_argument(process, word));) {
		uint32_t *is_seen = intmap_slot(&seen, intern_id(census->pool, word));
		if (*word && *is_seen == INTMAP_NONE)
			++*count_of(census, process, word);
		*is_seen = 0;
	}
	intmap_free(&seen);
}

/* Lower is better: people know a job by what it reads, not by its options or temporary files. */
static unsigned dullness(const char *word)
{
	if (!fnmatch("*/cc??????.*", word, 0) && !strncmp(word, "/tmp/", strlen("/tmp/")))
		return 3;
	if (*word == '-')
		return 2;
	return !fnmatch("*.[dos]", word, 0);
}

static const char *telling_argument(struct census *census, const struct profile_process *process)
{
	uint32_t namesakes = *count_of(census, process, "");
	const char *best = NULL;
	uint64_t best_score = UINT64_MAX;
	for (const char *word = NULL; (word = next_argument(process, word));) {
		uint32_t count = *count_of(census, process, word);
		unsigned dull = dullness(word);
		uint64_t score = pair_key(dull > 1 ? dull : 0, 2 * count + !!dull);
		if (count < namesakes && score < best_score) {
			best = word;
			best_score = score;
		}
	}
	return best;
}

/* PostgreSQL puts the client's port after its address, which would make every title unique. */
static const char *without_port(struct string_pool *pool, const char *title)
{
	const char *open = strrchr(title, '(');
	size_t digits = open ? strspn(open + 1, "0123456789") : 0;
	if (!digits || open[1 + digits] != ')')
		return intern(pool, title);
	AUTO_FREE char *text = xformat("%.*s%s", (int)(open - title), title, open + digits + 2);
	return intern(pool, text);
}

const char **profile_distinctions(const struct profile *profile, struct string_pool *pool)
{
	struct census census = {.pool = pool};
	for (size_t i = 0; i < profile->processes.count; i++)
		count_words(&census, &profile->processes.at[i]);
	const char **texts = xcalloc(profile->processes.count, sizeof *texts);
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct profile_process *process = &profile->processes.at[i];
		const char *text =
			process->title ? process->title : telling_argument(&census, process);
		texts[i] = text ? without_port(pool, text) : NULL;
	}
	intmap_free(&census.counts);
	return texts;
}
