#include "psym/push/round.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/units.h"
#include "psym/push/delivery.h"
#include "psym/push/encoder.h"
#include "psym/ui/terminal.h"

#define MILLISECOND_NS (SECOND_NS / 1000)

enum { LEAST_BYTES = 16 << 10, REMEMBERED_WARNINGS = 1000 };

/* The sending of one load. */
struct sending {
	struct pusher *pusher;
	struct event_state *event;
	const struct profile *profile;
	struct schedule schedule;
	struct profile_type type;
	uint32_t main_module;
	uint64_t end_ns;     /* the real time up to which the recording is known */
	uint64_t resumed_ns; /* event->until_ns before this load */
	uint64_t accepted_count, accepted, too_old;
};

void warn_once(struct pusher *pusher, struct error *error)
{
	if (!error)
		return;
	if (pusher->warnings.strings.count == REMEMBERED_WARNINGS)
		string_pool_free(&pusher->warnings);
	size_t known = pusher->warnings.strings.count;
	const char *after_count = error->message + strspn(error->message, "0123456789,");
	if (intern_id(&pusher->warnings, after_count) == known)
		warning(error);
	else
		error_free(error);
}

/* Pyroscope takes profiles of one series and one millisecond for replicas, and shows only one. */
static void set_times(const struct sending *sending, uint64_t window, struct upload *upload)
{
	const struct pusher *pusher = sending->pusher;
	uint64_t start_ns = grid_start_ns(pusher->grid, window);
	uint64_t end_ns = start_ns + pusher->grid.interval_ns;
	upload->start_ns = MAX(start_ns, sending->profile->start_realtime_ns);
	upload->end_ns = MIN(end_ns, sending->end_ns);
	if (sending->resumed_ns > upload->start_ns && sending->resumed_ns < upload->end_ns)
		upload->start_ns = sending->resumed_ns;
	upload->end_ns = MAX(upload->end_ns, upload->start_ns + MILLISECOND_NS);
	if (upload->start_ns >= sending->event->until_ns)
		return;
	uint64_t shift_ns = (1 + pusher->state.accepted_count % 999) * MILLISECOND_NS;
	upload->start_ns += shift_ns;
	upload->end_ns = MAX(upload->end_ns, upload->start_ns + MILLISECOND_NS);
}

/* Takes samples of the cursor's window until the profile is full. */
static struct upload encode(const struct sending *sending, struct cursor *cursor)
{
	const struct pusher *pusher = sending->pusher;
	const struct store_limits *limits = store_limits(pusher->options->store);
	const struct schedule *schedule = &sending->schedule;
	uint64_t window = schedule->slices.at[cursor->slice].window;
	struct upload upload = {.type = &sending->type,
				.serial = pusher->state.id + pusher->state.accepted_count};
	set_times(sending, window, &upload);
	struct encoder encoder = {
		.options = pusher->options,
		.profile = sending->profile,
		.head = {.sample_type = sending->type.sample_type,
			 .period_type = sending->type.period_type,
			 .start_realtime_ns = upload.start_ns,
			 .duration_ns = upload.end_ns - upload.start_ns,
			 .main_module = sending->main_module,
			 .max_depth = limits->depth},
		.upload = &upload,
	};
	do
		encoder_add(&encoder, schedule_next(schedule, cursor));
	while (cursor->slice < schedule->slices.count &&
	       schedule->slices.at[cursor->slice].window == window &&
	       upload.plain_size < pusher->most_bytes && encoder.entry_count != limits->entries);
	encoder_finish(&encoder);
	return upload;
}

/* Until something has been accepted, a new run starts over, perhaps with other flags. */
static void save(struct pusher *pusher)
{
	if (pusher->state.accepted_count)
		warn_once(pusher, state_save(&pusher->state));
}

static void settle(struct sending *sending, const struct upload *upload, struct answer answer,
		   uint64_t weight)
{
	struct pusher *pusher = sending->pusher;
	sending->event->until_ns = MAX(sending->event->until_ns, upload->end_ns);
	pusher->has_dropped |= answer.outcome != OUTCOME_ACCEPTED;
	if (answer.outcome == OUTCOME_TOO_OLD) {
		sending->too_old += weight;
		return;
	}
	if (answer.outcome == OUTCOME_ACCEPTED) {
		pusher->has_sent = true;
		pusher->state.accepted_count++;
		sending->accepted_count++;
		sending->accepted += weight;
	} else {
		warning(error_new("left out %s of %s: %s",
				  amount(sending->profile->unit, weight).text, sending->event->name,
				  answer.error->message));
		error_free(answer.error);
	}
	save(pusher);
}

static struct error *send_next(struct sending *sending, struct cursor *cursor)
{
	struct pusher *pusher = sending->pusher;
	struct cursor end = *cursor;
	struct upload upload = encode(sending, &end);
	struct answer answer = deliver(pusher->options, &upload);
	upload_free(&upload);
	size_t tried_bytes = MIN(pusher->most_bytes, upload.plain_size);
	if (answer.outcome == OUTCOME_TOO_LARGE && tried_bytes > LEAST_BYTES) {
		pusher->most_bytes = tried_bytes / 2;
		error_free(answer.error);
		return NULL;
	}
	if (answer.outcome == OUTCOME_TRY_LATER || answer.outcome == OUTCOME_NEEDS_SETUP ||
	    answer.outcome == OUTCOME_TOO_LARGE)
		return answer.error;
	settle(sending, &upload, answer, schedule_mark(&sending->schedule, *cursor, end));
	*cursor = end;
	return NULL;
}

/* The first window that must wait. */
static uint64_t horizon(const struct pusher *pusher, bool is_last, uint64_t now_ns)
{
	uint64_t ahead_ns = store_limits(pusher->options->store)->ahead_ns;
	if (!is_last)
		return grid_window(pusher->grid, now_ns);
	return ahead_ns ? grid_window(pusher->grid, now_ns + ahead_ns) + 1 : UINT64_MAX;
}

static uint64_t recording_end_ns(const struct profile *profile, uint64_t now_ns)
{
	uint64_t end_ns = profile->start_realtime_ns + profile->duration_ns;
	for (size_t i = 0; i < profile->processes.count; i++)
		if (profile->processes.at[i].header.state == LOG_RUNNING)
			return MAX(end_ns, now_ns);
	return end_ns;
}

static void tell_of_load(struct pusher *pusher, const struct event_state *event,
			 const struct unsent *unsent)
{
	const struct profile *profile = unsent->profile;
	for (size_t i = 0; i < profile->notices.count; i++) {
		const struct notice *notice = &profile->notices.at[i];
		if (notice->is_warning)
			warn_once(pusher, error_with_remedy(notice->text->remedy, "%s",
							    notice->text->message));
	}
	for (size_t i = 0; i < unsent->logs.count; i++)
		if (unsent->logs.at[i].has_rotated_past)
			warn_once(pusher,
				  error_with_remedy(
					  profile->processes.at[i].header.met_max_total
						  ? "push more often, or raise PSAMP_MAX_TOTAL"
						  : "push more often, or raise PSAMP_MAX_SIZE",
					  "a part of %s rotated out before it was sent",
					  profile->processes.at[i].log_path));
	if (event->until_ns && profile->removals.until_ns > event->until_ns)
		warn_once(pusher,
			  error_with_remedy("push more often, or raise PSAMP_MAX_TOTAL",
					    "logs were removed from %s before they were sent",
					    pusher->options->recording));
}

static void tell_of_sending(const struct sending *sending, bool is_last)
{
	const struct push_options *options = sending->pusher->options;
	enum log_unit unit = sending->profile->unit;
	if (sending->too_old)
		warning(error_with_remedy(
			"if the store takes older profiles, say so with --max-age",
			"%s of %s was too old to send", amount(unit, sending->too_old).text,
			sending->event->name));
	if (sending->accepted_count && is_last)
		note("sent %s of %s to %s, in %s profile%s", amount(unit, sending->accepted).text,
		     sending->event->name, options->address,
		     amount(LOG_UNIT_COUNT, sending->accepted_count).text,
		     sending->accepted_count == 1 ? "" : "s");
}

/* Sets *has_more if another load would find more to send. */
static struct error *send_load(struct pusher *pusher, struct event_state *event,
			       struct unsent *unsent, uint64_t now_ns, bool is_last, bool *has_more)
{
	struct sending sending = {
		.pusher = pusher,
		.event = event,
		.profile = unsent->profile,
		.type = profile_type_of(event->name),
		.main_module = pprof_main_module(unsent->profile),
		.end_ns = recording_end_ns(unsent->profile, now_ns),
		.resumed_ns = event->until_ns,
	};
	const struct schedule *schedule = &sending.schedule;
	schedule_make(&sending.schedule, unsent, pusher->grid);
	struct error *error = NULL;
	struct cursor cursor = {0};
	while (!error && cursor.slice < schedule->slices.count &&
	       schedule->slices.at[cursor.slice].window < horizon(pusher, is_last, now_ns))
		error = send_next(&sending, &cursor);
	if (!error && is_last && cursor.slice < schedule->slices.count) {
		warn_once(pusher,
			  error_with_remedy("check the clocks; a later run sends them",
					    "some samples lie too far in the future to send"));
		pusher->has_dropped = true;
	}
	*has_more = !error && unsent->is_partial && cursor.slice;
	tell_of_sending(&sending, is_last);
	schedule_free(&sending.schedule);
	return error;
}

/* Loads name all events of the logs that they read, and push_round then gives each its turn. */
static struct error *note_events(struct pusher *pusher, const struct event_state *event,
				 const struct profile *profile)
{
	bool is_known = !pusher->options->event || event->until_ns || !profile->events.count;
	for (size_t i = 0; i < profile->events.count; i++)
		is_known |= state_event(&pusher->state, profile->events.at[i].name) == event;
	return is_known ? NULL
			: error_with_remedy("psym report lists the events that it has",
					    "the recording has no event '%s'", event->name);
}

static struct error *push_event(struct pusher *pusher, struct event_state *event, bool is_last,
				struct error **load_error)
{
	struct error *error = NULL;
	for (bool has_more = true; has_more && !*load_error;) {
		uint64_t now_ns = clock_ns(CLOCK_REALTIME);
		struct unsent unsent;
		*load_error = unsent_load(&unsent, pusher->options, event, is_last);
		if (!*load_error)
			*load_error = note_events(pusher, event, unsent.profile);
		if (!*load_error) {
			tell_of_load(pusher, event, &unsent);
			error = send_load(pusher, event, &unsent, now_ns, is_last, &has_more);
		}
		unsent_free(&unsent);
	}
	return error;
}

struct error *push_round(struct pusher *pusher, bool is_last, struct error **load_error)
{
	const char *only = pusher->options->event;
	struct push_state *state = &pusher->state;
	struct error *error = *load_error = NULL;
	state_event(state, only ? only : "cpu");
	for (size_t i = 0; i < state->events.count && !error; i++)
		if (!only || !strcmp(only, state->events.at[i]->name))
			error = push_event(pusher, state->events.at[i], is_last, load_error);
	save(pusher);
	return error;
}
