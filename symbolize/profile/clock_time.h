/* Times by the clock on the wall. Without a zone they are in the reader's own. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* As it was typed. */
struct clock_time {
	bool is_set, has_date, has_zone;
	int year, month, day, hour, minute, second;
	uint32_t nanosecond;
	int zone_seconds; /* east of UTC */
};

/* Whether text is meant as such a time, and not as a duration. */
bool looks_like_clock_time(const char *text);

/* Takes 10:28, 10:28:30.5 and ISO 8601 dates and times, each with or without a zone. */
bool clock_time_parse(const char *text, struct clock_time *time);

/*
 * In nanoseconds since 1970. A time without a date is taken on the day of near_ns, moved by
 * day_offset days.
 */
int64_t clock_time_resolve(const struct clock_time *time, uint64_t near_ns, int day_offset);

struct clock_text {
	char text[64];
};

/* "2026-03-01 10:28:30.120 +0100", which clock_time_parse takes. */
struct clock_text clock_text(uint64_t realtime_ns);
