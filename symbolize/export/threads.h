/* For the formats that show each thread by itself. */
#pragma once
#include "profile/profile.h"

/* Thread t has the samples indexes[first[t]] up to indexes[first[t + 1]], in order of time. */
struct thread_samples {
	uint32_t *indexes;
	size_t *first;
};

struct thread_samples thread_samples_new(const struct profile *profile);
void thread_samples_free(struct thread_samples *samples);

static inline size_t thread_sample_count(const struct thread_samples *samples, size_t thread)
{
	return samples->first[thread + 1] - samples->first[thread];
}

/* Which of the threads that have samples has the most weight. */
size_t heaviest_thread_place(const struct profile *profile, const struct thread_samples *samples);

/* The thread's name with its label, if it has one. Escaped, and to be freed. */
char *thread_title(const struct profile_thread *thread);
