#include "profile/load/events.h"

#include <string.h>

#include "base/near.h"

enum { LISTED_EVENTS = 16 };

/* Looks only at the log's opening records, so as not to read it twice. */
static const char *first_event(struct builder *builder, const struct log_input *file,
			       const char **unavailable)
{
	struct log_reader *reader;
	struct error *error = log_reader_open(file, &reader);
	if (error) {
		error_free(error); /* it is met again, and reported, when the log is read */
		return NULL;
	}
	const char *name = NULL;
	for (struct log_record record; !name && log_next(reader, &record);) {
		if (record.kind != LOG_EVENT)
			continue;
		const char *found = intern(&builder->profile->strings, record.event.name);
		if (record.event.status != LOG_EVENT_UNAVAILABLE)
			name = found;
		else if (!*unavailable)
			*unavailable = found;
	}
	log_reader_close(reader);
	return name;
}

void events_choose(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const char *name = builder->options->event, *unavailable = NULL;
	for (size_t i = 0; i < builder->recording.logs.count && !name; i++)
		name = first_event(builder, &builder->recording.logs.at[i].file, &unavailable);
	builder->is_event_assumed = !name && !unavailable;
	if (!name)
		name = unavailable ? unavailable : "cpu";
	profile->event = intern(&profile->strings, name);
	if (!strcmp(name, EVENT_ALLOC_LIVE))
		builder->heap_view = HEAP_LIVE;
	else if (!strcmp(name, EVENT_ALLOC_PEAK))
		builder->heap_view = HEAP_PEAK;
	profile->is_heap = builder->heap_view != HEAP_ALLOCATED || !strcmp(name, EVENT_ALLOC);
	if (profile->is_heap) /* even if no log is read far enough to say so */
		profile->unit = LOG_UNIT_BYTES;
	builder->logged_event = intern(&profile->strings, profile->is_heap ? EVENT_ALLOC : name);
}

/* How many of a sample's first values are for the reader alone: an allocation's token. */
static unsigned hidden_values(const struct builder *builder)
{
	return builder->profile->is_heap;
}

static void adopt(struct builder *builder, const struct log_event *record)
{
	struct profile *profile = builder->profile;
	profile->unit = record->unit;
	profile->period = record->period;
	profile->value_names.count = 0;
	for (uint32_t i = hidden_values(builder); i < record->value_count; i++)
		*vector_add(&profile->value_names) =
			intern(&profile->strings, record->value_names[i]);
}

static bool has_same_values(const struct builder *builder, const struct log_event *record)
{
	const struct profile *profile = builder->profile;
	size_t hidden = record->value_count ? hidden_values(builder) : 0;
	if (record->value_count - hidden != profile->value_names.count)
		return false;
	for (size_t i = 0; i < profile->value_names.count; i++)
		if (strcmp(profile->value_names.at[i], record->value_names[hidden + i]) != 0)
			return false;
	return true;
}

void events_define(struct builder *builder, struct logged_event *event,
		   const struct log_event *record)
{
	struct profile *profile = builder->profile;
	event->name = intern(&profile->strings, record->name);
	event->note = intern(&profile->strings, record->note);
	event->unit = record->unit;
	event->is_wall = !strcmp(record->name, EVENT_WALL);
	event->status = record->status;
	event->is_chosen =
		event->name == builder->logged_event && event->status != LOG_EVENT_UNAVAILABLE;
	if (!event->is_chosen)
		return;
	if (!profile->sample_count)
		adopt(builder, record);
	event->is_chosen = event->unit == profile->unit && has_same_values(builder, record);
}

void events_sum(struct builder *builder, const struct logged_event *event)
{
	struct profile *profile = builder->profile;
	/* Not when it is defined: a probe has no values in a process that lacks its function. */
	if (event->name == builder->logged_event && event->has_unread_samples)
		notices_warn(&profile->notices, "event-differs",
			     error_with_remedy("read the recordings one at a time",
					       "a process is left out: its %s has another unit or "
					       "other values",
					       event->name));
	uint32_t *index = intmap_slot(&builder->event_by_name, (uintptr_t)event->name);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)profile->events.count;
		*vector_add(&profile->events) = (struct profile_event){
			.name = event->name, .status = LOG_EVENT_UNAVAILABLE, .note = ""};
	}
	struct profile_event *sum = &profile->events.at[*index];
	bool is_missing = event->status == LOG_EVENT_UNAVAILABLE;
	sum->processes++;
	sum->unavailable_in += is_missing;
	if (sum->status == LOG_EVENT_UNAVAILABLE)
		sum->unit = event->unit;
	if (!is_missing && sum->status != LOG_EVENT_DEGRADED)
		sum->status = event->status;
	if (event->status == LOG_EVENT_DEGRADED || (is_missing && !*sum->note))
		sum->note = event->note;
	if (event->unit != sum->unit)
		return;
	sum->sample_count += event->sample_count;
	sum->weight += event->weight;
	sum->exact_total += builder->filters_time ? 0 : event->exact_total;
}

static struct error *never_recorded(const struct profile *profile)
{
	struct near_matches near = {.word = profile->event};
	AUTO_FREE char *list = xstrdup(profile->events.count ? "it has " : "it has none");
	for (size_t i = 0; i < profile->events.count && i < LISTED_EVENTS; i++) {
		const char *name = profile->events.at[i].name;
		AUTO_FREE char *start = list;
		list = xformat("%s%s%s%s", start, i ? ", " : "", name,
			       strcmp(name, EVENT_ALLOC) ? ""
							 : ", " EVENT_ALLOC_LIVE
							   ", " EVENT_ALLOC_PEAK);
		near_offer(&near, name);
	}
	AUTO_FREE char *otherwise = xformat("%s; psym record -e chooses what is recorded", list);
	AUTO_FREE char *remedy = near_remedy(&near, otherwise);
	return error_with_remedy(remedy, "the recording has no event '%s'", profile->event);
}

static struct error *status_text(const struct profile_event *event)
{
	bool is_probe = !strncmp(event->name, "probe:", strlen("probe:"));
	const char *remedy =
		is_probe ? "psym probe shows what a file offers, and psym list whether probes work"
			 : "psym list shows which events work on a machine, and why";
	const char *colon = *event->note ? ": " : "";
	if (event->status == LOG_EVENT_DEGRADED)
		return error_with_remedy(remedy, "%s was not recorded as asked%s%s", event->name,
					 colon, event->note);
	if (event->status == LOG_EVENT_UNAVAILABLE)
		return error_with_remedy(remedy, "%s was unavailable%s%s", event->name, colon,
					 event->note);
	return error_with_remedy(remedy, "%s was unavailable in %u of %u processes%s%s",
				 event->name, event->unavailable_in, event->processes, colon,
				 event->note);
}

static void mention_left_out(struct profile *profile)
{
	size_t lacking = 0;
	for (size_t i = 0; i < profile->processes.count; i++)
		lacking += profile->processes.at[i].lacks_event;
	if (lacking)
		notices_warn(&profile->notices, "event-differs",
			     error_with_remedy("one event is shown at a time; -e chooses it",
					       "%zu of %zu processes did not record %s", lacking,
					       profile->processes.count, profile->event));
}

struct error *events_check(struct builder *builder)
{
	struct profile *profile = builder->profile;
	uint32_t index = intmap_get(&builder->event_by_name, (uintptr_t)builder->logged_event);
	if (index == INTMAP_NONE && profile->events.count)
		return never_recorded(profile);
	if (index == INTMAP_NONE)
		return strcmp(profile->event, "cpu") ? never_recorded(profile) : NULL;
	const struct profile_event *chosen = &profile->events.at[index];
	if (chosen->status == LOG_EVENT_UNAVAILABLE)
		return status_text(chosen);
	mention_left_out(profile);
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.at[i];
		if (event->status == LOG_EVENT_DEGRADED)
			notices_warn(&profile->notices, "event-degraded", status_text(event));
		else if (event->unavailable_in)
			notices_warn(&profile->notices, "event-unavailable", status_text(event));
	}
	return NULL;
}
