/* One round: sends all that is new, event by event, and notes it in the state as it goes. */
#pragma once
#include "psym/push/schedule.h"

struct pusher {
	const struct push_options *options;
	struct push_state state;
	struct grid grid;
	size_t most_bytes;	    /* of a profile; lowered when a proxy finds that too much */
	bool has_sent, has_dropped; /* since the command started */
	struct string_pool warnings;
};

/*
 * Unless it is the last, it leaves the window that is still open for the next round. An error means
 * that the destination has failed; *load_error, that the recording could not be read.
 */
struct error *push_round(struct pusher *pusher, bool is_last, struct error **load_error);

/* As warning, but not if it has been given before: rounds would repeat it for ever. */
void warn_once(struct pusher *pusher, struct error *error);
