/*
 * The file through which `psym start` and `psym stop` reach processes that run with PSAMP_PAUSED.
 *
 * Those create it empty, in the recording's folder or in their uid-N subfolder, and keep it mapped
 * under a read lock of the open file description. Only psym writes to it.
 */
#pragma once
#include <stdint.h>

#define SWITCH_FILE_NAME ".psamp-switch"
#define SWITCH_MAGIC "PSAMPSWT"

struct switch_file {
	char magic[8];
	uint64_t command; /* CLOCK_REALTIME when it was given, but odd to start and even to stop */
};
