/* A run is a process and all its descendants. */
#pragma once
#include "profile/load/recording.h"

/*
 * Sorts the logs from index `first` on, which came from path, keeps those of the runs that the
 * options ask for, and links them to each other.
 */
struct error *runs_choose(struct recording *recording, size_t first, const char *path,
			  const struct profile_options *options);

struct comm {
	char text[sizeof(((struct log_header *)0)->comm) + 1];
};

/* header->comm with a terminator. */
struct comm log_comm(const struct log_header *header);

/* Equal for copies of one log. */
uint64_t image_key(const struct log_header *header);
