/* Asks the psym that is installed with the library what only DWARF and debug files can tell. */
#pragma once
#include "abi/probes.h"

/* Returns NULL and fills answer, or says why psym gave none. The host sees no child. */
const char *probe_ask_psym(const char *path, const struct probe_spec *spec,
			   struct probe_answer *answer);
