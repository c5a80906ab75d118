/* Makes a pack of a recording: its logs and JIT maps, and the names of every address in them. */
#pragma once
#include <stdio.h>

#include "profile/load/recording.h"

struct pack_summary {
	size_t modules, modules_with_lines;
	uint64_t file_size;
};

/* Adds a warning to recording->notices for each damaged log and each module that lacks a file. */
struct error *recording_pack(struct recording *recording, const struct profile_options *options,
			     FILE *out, struct pack_summary *summary);
