/* The probes that PSAMP_PROBE asks for, and what each has found so far. */
#pragma once
#include "engine/event_status.h"
#include "engine/probes/breakpoints.h"

struct probe {
	struct probe_spec spec;
	struct event event;
	bool is_valid;
	bool was_found;	 /* from then on its values are fixed */
	bool is_settled; /* found in a file that stays */
	bool has_obstacle;
	unsigned kept_values; /* a bit for each of spec.values that is recorded */
	char name[MAX_PROBE_TEXT];
	char note[NOTE_SIZE];
	char value_names[MAX_PROBE_VALUES * VALUE_NAME_SIZE];
};

/* Parses the setting and defines an event for each probe. Returns whether any is valid. */
bool probe_list_start(void);

/* For walking the valid probes: the one after this, or the first. NULL at the end. */
struct probe *probe_next(struct probe *probe);

/* Sets breakpoints on what has been found in a file, and tells in the log what falls short. */
void probe_adopt(struct probe *probe, const struct probe_answer *answer, uint64_t bias,
		 uint64_t object, bool can_run);

/* Turns a breakpoint on an ifunc's resolver into one on the code that it chooses. */
void probe_resolve_ifunc(struct breakpoint *breakpoint);

void probe_degrade(struct probe *probe, const char *text);

/* At the end of an image: what was never found is unavailable. */
void probe_list_finish(void);
