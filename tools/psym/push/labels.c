#include "psym/push/labels.h"

#include "psym/push/stores.h"
#include "psym/ui/terminal.h"

#define OTHER "[other]"

enum { HOST, PROCESS, THREAD, LABEL, OWN_LABELS };

/* Whether this set is among the first `limit` that were asked about. */
static bool admit(struct intmap *admitted, const struct pprof_label *labels, size_t limit)
{
	AUTO_FREE char *key = xformat("%s\n%s\n%s", labels[PROCESS].text, labels[THREAD].text,
				      labels[LABEL].text);
	uint64_t hash = 1;
	for (const char *at = key; *at; at++)
		hash = hash_mix(hash, (unsigned char)*at);
	if (admitted->count < limit)
		*intmap_slot(admitted, hash) = 0;
	return intmap_get(admitted, hash) != INTMAP_NONE;
}

/* Numbered threads and labels with ids in them would use up the series of the whole tenant. */
static void limit_series(struct pprof_label *labels, size_t limit)
{
	static struct intmap threads, processes;
	static bool has_told;
	if (admit(&threads, labels, limit))
		return;
	if (!has_told)
		note("past %zu sets of process, thread and label, new ones are sent as " OTHER,
		     limit);
	has_told = true;
	labels[THREAD].text = OTHER;
	labels[LABEL].text = *labels[LABEL].text ? OTHER : "";
	if (!admit(&processes, labels, limit))
		labels[PROCESS].text = OTHER;
}

uint32_t push_labels(struct pprof *pprof, const struct push_options *options,
		     const struct profile *profile, uint32_t thread_index)
{
	const struct profile_thread *thread = &profile->threads.at[thread_index];
	const struct profile_process *process = &profile->processes.at[thread->process];
	AUTO_FREE struct pprof_label *labels =
		xcalloc(OWN_LABELS + options->tags.count + 1, sizeof *labels);
	labels[HOST] = (struct pprof_label){"host", process->host};
	labels[PROCESS] = (struct pprof_label){"process", process->comm};
	labels[THREAD] = (struct pprof_label){"thread", thread->name};
	labels[LABEL] = (struct pprof_label){"label", thread->label};
	if (store_limits(options->store)->series)
		limit_series(labels, store_limits(options->store)->series);
	size_t count = 0;
	for (; count < OWN_LABELS; count++)
		if (options_have_tag(options, labels[count].key))
			labels[count].text = "";
	for (size_t i = 0; i < options->tags.count; i++)
		if (store_puts_tag_in_samples(options->store, &options->tags.at[i]))
			labels[count++] = options->tags.at[i];
	if (options->store == STORE_FOLDER)
		labels[count++] = (struct pprof_label){"service_name", options->service};
	return pprof_labels(pprof, labels, count);
}
