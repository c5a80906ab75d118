#include "export/threads.h"

#include "base/escape.h"
#include "profile/query/sample_order.h"

struct thread_samples thread_samples_new(const struct profile *profile)
{
	size_t *first = xcalloc(profile->threads.count + 1, sizeof *first);
	for (size_t i = 0; i < profile->samples.count; i++)
		first[profile->samples.at[i].thread + 1]++;
	for (size_t i = 0; i < profile->threads.count; i++)
		first[i + 1] += first[i];
	return (struct thread_samples){samples_by_thread(profile), first};
}

void thread_samples_free(struct thread_samples *samples)
{
	free(samples->indexes);
	free(samples->first);
}

char *thread_title(const struct profile_thread *thread)
{
	AUTO_FREE char *raw = *thread->label ? xformat("%s [%s]", thread->name, thread->label)
					     : xstrdup(thread->name);
	return escaped_text(raw);
}

size_t heaviest_thread_place(const struct profile *profile, const struct thread_samples *samples)
{
	size_t heaviest = 0, place = 0;
	for (size_t i = 0; i < profile->threads.count; i++)
		if (profile->threads.at[i].weight > profile->threads.at[heaviest].weight)
			heaviest = i;
	for (size_t i = 0; i < heaviest; i++)
		place += thread_sample_count(samples, i) > 0;
	return place;
}
