#include "engine/event_status.h"

#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "self/record.h"

LARGE static char complaint[NOTE_SIZE + 128];
static bool has_complaint; /* so that a usual start leaves the text's page untouched */

void event_set_status(struct event *event, char *note, enum log_event_status status,
		      const char *text)
{
	if (!log_lock())
		return;
	bool is_news = event->status != status || strcmp(note, text) != 0;
	text_format(note, NOTE_SIZE, "%s", text);
	event->note = note;
	event->status = status;
	if (is_news)
		definitions_changed();
	if (is_news && log_is_open())
		define_process(&own_log);
	log_unlock();
}

void event_complain(const struct event *event)
{
	if (has_complaint)
		return;
	has_complaint = true;
	FORMAT(complaint, "%.*s is %s: %s", 80, event->name,
	       event->status == LOG_EVENT_UNAVAILABLE ? "unavailable" : "not recorded as asked",
	       event->note);
}

const char *event_complaint(void)
{
	return has_complaint ? complaint : NULL;
}
