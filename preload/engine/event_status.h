/* What an event tells people when it is not recorded as they asked. */
#pragma once
#include "capture/writer/definitions.h"

enum { NOTE_SIZE = 512 };

/*
 * Changes the event in the log. The text is copied to note, which holds NOTE_SIZE bytes and stays
 * in place. Call it without the log's lock.
 */
void event_set_status(struct event *event, char *note, enum log_event_status status,
		      const char *text);

/* Offers the event's note as the one line that start-up may print. The first offer stands. */
void event_complain(const struct event *event);

/* That line, or NULL. */
const char *event_complaint(void);
