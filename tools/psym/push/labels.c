#include "psym/push/labels.h"

#include <string.h>

#include "psym/ui/terminal.h"

#define OTHER "[other]"

char *labels_key(const struct own_labels *labels)
{
	char *key = xstrdup("");
	for (const struct pprof_label *label = labels->at; label < labels->at + OWN_LABELS;
	     label++) {
		AUTO_FREE char *start = key;
		key = xformat("%s%zu:%s", start, strlen(label->text), label->text);
	}
	return key;
}

/* Whether this set is among the first `limit` that were asked about, on whichever host. */
static bool admit(struct intmap *admitted, struct own_labels labels, size_t limit)
{
	labels.at[LABEL_HOST].text = "";
	AUTO_FREE char *key = labels_key(&labels);
	uint64_t hash = 1;
	for (const char *at = key; *at; at++)
		hash = hash_mix(hash, (unsigned char)*at);
	if (admitted->count < limit)
		*intmap_slot(admitted, hash) = 0;
	return intmap_get(admitted, hash) != INTMAP_NONE;
}

/* Numbered threads and labels with ids in them would use up the series of the whole tenant. */
static void limit_series(struct own_labels *labels, size_t limit)
{
	static struct intmap threads, processes;
	static bool has_told;
	if (admit(&threads, *labels, limit))
		return;
	if (!has_told)
		note("past %zu sets of process, thread and label, new ones are sent as " OTHER,
		     limit);
	has_told = true;
	labels->at[LABEL_THREAD].text = OTHER;
	labels->at[LABEL_LABEL].text = *labels->at[LABEL_LABEL].text ? OTHER : "";
	if (!admit(&processes, *labels, limit))
		labels->at[LABEL_PROCESS].text = OTHER;
}

struct own_labels labels_of_thread(const struct push_options *options,
				   const struct profile *profile, uint32_t thread_index,
				   size_t most_series)
{
	const struct profile_thread *thread = &profile->threads.at[thread_index];
	const struct profile_process *process = &profile->processes.at[thread->process];
	struct own_labels labels = {{
		[LABEL_HOST] = {"host", process->host},
		[LABEL_PROCESS] = {"process", process->comm},
		[LABEL_THREAD] = {"thread", thread->name},
		[LABEL_LABEL] = {"label", thread->label},
	}};
	if (most_series)
		limit_series(&labels, most_series);
	for (size_t i = 0; i < OWN_LABELS; i++)
		if (options_have_tag(options, labels.at[i].key))
			labels.at[i].text = "";
	return labels;
}
