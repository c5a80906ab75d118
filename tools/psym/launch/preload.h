/* The environment that puts the recorder into a command. */
#pragma once
#include "abi/settings.h"
#include "base/error.h"

#define RECORDER_NAME "libpsamp.so"

enum { RUN_ID_SIZE = 16 + 1 };

/* Its absolute path, to be freed: beside psym, or in the library folder of psym's prefix. */
struct error *find_recorder(char **library);

/* Checks, as far as can be done beforehand, that the recorder could write to this folder. */
struct error *check_recording_folder(const char *folder);

/*
 * Sets LD_PRELOAD, PSAMP_DIR and what else a new run needs in this process's environment. Without a
 * library, nothing is preloaded.
 */
struct error *prepare_run(const char *library, const struct settings *settings,
			  char run_id[RUN_ID_SIZE]);

/* Puts item at the front of a variable that holds a list, unless it is in there already. */
void prepend_to_variable(const char *name, const char *item, char separator);
