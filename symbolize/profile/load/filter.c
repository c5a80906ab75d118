#include "profile/load/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/near.h"

enum { KERNEL_NAME_LENGTH = 15, LISTED_CHOICES = 8 };

static struct error *check_ids(const char *kind, const char *const *ids, const char *remedy)
{
	for (; is_listed(ids); ids++)
		if (!**ids || (*ids)[strspn(*ids, "0123456789")])
			return error_with_remedy(remedy, "a %s is a number, not '%s'", kind, *ids);
	return NULL;
}

struct error *filter_check(const struct profile_options *options)
{
	struct error *error = check_ids("pid", options->pids, "--comm takes a name");
	return error ? error : check_ids("tid", options->tids, "--thread takes a name");
}

static bool has_id(const char *const *ids, uint32_t id)
{
	if (!is_listed(ids))
		return true;
	while (*ids && strtoull(*ids, NULL, 10) != id)
		ids++;
	return *ids;
}

static bool fits(const char *pattern, const char *name, bool may_be_cut)
{
	if (may_be_cut && strlen(name) == KERNEL_NAME_LENGTH &&
	    !strncmp(pattern, name, KERNEL_NAME_LENGTH))
		return true;
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool has_name(const char *const *patterns, const char *name, bool may_be_cut)
{
	if (!is_listed(patterns))
		return true;
	while (*patterns && !fits(*patterns, name, may_be_cut))
		patterns++;
	return *patterns;
}

bool filter_passes_process(const struct profile_options *options, const struct log_header *header)
{
	return has_id(options->pids, header->pid) &&
	       has_name(options->comms, log_comm(header).text, true);
}

bool filter_passes_thread(const struct profile_options *options,
			  const struct profile_thread *thread)
{
	return has_id(options->tids, thread->tid) &&
	       has_name(options->threads, thread->name, true) &&
	       has_name(options->labels, thread->label, false);
}

static void add_choice(struct string_pool *choices, const char *name, bool with_id, uint32_t id)
{
	AUTO_FREE char *text = with_id ? xformat("%u (%s)", id, name) : xstrdup(name);
	if (*text)
		intern(choices, text);
}

/* Frees the choices. */
static struct error *no_match(const char *kind, const char *typed, struct string_pool *choices)
{
	struct near_matches near = {.word = typed};
	AUTO_FREE char *list =
		xstrdup(choices->strings.count ? "the recording has " : "it has none");
	for (size_t i = 0; i < choices->strings.count; i++) {
		const char *choice = choices->strings.at[i].text;
		near_offer(&near, choice);
		if (i > LISTED_CHOICES)
			continue;
		AUTO_FREE char *start = list;
		list = xformat("%s%s%s", start, i ? ", " : "", i < LISTED_CHOICES ? choice : "...");
	}
	AUTO_FREE char *remedy = near_remedy(&near, list);
	string_pool_free(choices);
	return error_with_remedy(remedy, "no %s matches '%s'", kind, typed);
}

struct error *filter_no_process(const struct recording *recording,
				const struct profile_options *options)
{
	bool by_id = is_listed(options->pids);
	struct string_pool choices = {0};
	for (size_t i = 0; i < recording->logs.count; i++) {
		const struct log_header *header = &recording->logs.at[i].file.header;
		add_choice(&choices, log_comm(header).text, by_id, header->pid);
	}
	struct error *error =
		no_match(by_id && is_listed(options->comms) ? "process of that name" : "process",
			 by_id ? *options->pids : *options->comms, &choices);
	if (recording->has_other_runs) {
		AUTO_FREE char *remedy = error->remedy;
		error->remedy = xformat("%s (--all-runs searches earlier runs too)", remedy);
	}
	return error;
}

struct error *filter_no_thread(const struct profile *profile, const struct profile_options *options)
{
	bool by_label = is_listed(options->labels), by_id = is_listed(options->tids);
	for (size_t i = 0; i < profile->threads.count; i++)
		by_label &= !has_name(options->labels, profile->threads.at[i].label, false);
	by_label |= !by_id && !is_listed(options->threads);
	struct string_pool choices = {0};
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.at[i];
		add_choice(&choices, by_label ? thread->label : thread->name, by_id && !by_label,
			   thread->tid);
	}
	if (by_label)
		return no_match("sampled label", *options->labels, &choices);
	return no_match("sampled thread", by_id ? *options->tids : *options->threads, &choices);
}
