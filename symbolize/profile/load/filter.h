/* The filters of profile_options that need no names of functions. */
#pragma once
#include "profile/load/recording.h"

/* Refuses an id that is not a number. */
struct error *filter_check(const struct profile_options *options);

bool filter_passes_process(const struct profile_options *options, const struct log_header *header);
bool filter_passes_thread(const struct profile_options *options,
			  const struct profile_thread *thread);

/* For a filter that nothing passed: the error says what there is. */
struct error *filter_no_process(const struct recording *recording,
				const struct profile_options *options);
struct error *filter_no_thread(const struct profile *profile,
			       const struct profile_options *options);
