/* What psym stat found, as a table or as JSON. */
#pragma once
#include <stdio.h>

#include "psym/stat/tallies.h"

struct statistics {
	char *const *command;
	int status; /* as from wait */
	uint64_t elapsed_ns, user_ns, system_ns;
	uint64_t peak_memory_bytes; /* of the largest process */
	bool left_processes;	    /* descendants still run, and are not in the figures */
	tallies tallies;
};

void print_statistics(FILE *out, const struct statistics *statistics);
void print_statistics_json(FILE *out, const struct statistics *statistics);
