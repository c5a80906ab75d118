#include "profile/clock_time.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"

/* Nanoseconds in 63 bits reach 2262. */
enum { FIRST_YEAR = 1970, LAST_YEAR = 2200 };

bool looks_like_clock_time(const char *text)
{
	return strchr(text, ':') || !fnmatch("*[0-9][0-9][0-9][0-9]-[0-9]*", text, 0);
}

static bool take(const char **at, const char *word)
{
	bool is_there = !strncasecmp(*at, word, strlen(word));
	*at += is_there ? strlen(word) : 0;
	return is_there;
}

static bool take_number(const char **at, int fewest_digits, int most_digits, int highest,
			int *number)
{
	int digits = 0;
	for (*number = 0; digits < most_digits && isdigit((unsigned char)**at); digits++)
		*number = 10 * *number + *(*at)++ - '0';
	return digits >= fewest_digits && *number <= highest;
}

static void skip_spaces(const char **at)
{
	*at += strspn(*at, " \t\r\n");
}

static bool take_date(const char **at, struct clock_time *time)
{
	if (!take_number(at, 4, 4, LAST_YEAR, &time->year) || !take(at, "-") ||
	    !take_number(at, 1, 2, 12, &time->month) || !take(at, "-") ||
	    !take_number(at, 1, 2, 31, &time->day))
		return false;
	struct tm day = {
		.tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day};
	timegm(&day); /* moves 30 February into March */
	return time->year >= FIRST_YEAR && day.tm_mon == time->month - 1;
}

static bool take_time(const char **at, struct clock_time *time)
{
	if (!take_number(at, 1, 2, 23, &time->hour) || !take(at, ":") ||
	    !take_number(at, 2, 2, 59, &time->minute))
		return false;
	if (!take(at, ":"))
		return true;
	if (!take_number(at, 2, 2, 60, &time->second))
		return false;
	if (take(at, ".") || take(at, ","))
		for (uint32_t unit = SECOND_NS / 10; isdigit((unsigned char)**at); unit /= 10)
			time->nanosecond += unit * (uint32_t)(*(*at)++ - '0');
	return true;
}

static bool take_zone(const char **at, struct clock_time *time)
{
	time->has_zone = **at;
	if (!**at || take(at, "Z") || take(at, "UTC"))
		return true;
	int sign = take(at, "-") ? -1 : take(at, "+"), hours, minutes;
	if (!sign || !take_number(at, 2, 2, 23, &hours) ||
	    !take_number(at, 2 * take(at, ":"), 2, 59, &minutes))
		return false;
	time->zone_seconds = sign * (3600 * hours + 60 * minutes);
	return true;
}

bool clock_time_parse(const char *text, struct clock_time *time)
{
	skip_spaces(&text);
	*time = (struct clock_time){.is_set = true,
				    .has_date = text[strspn(text, "0123456789")] == '-'};
	if (time->has_date && !take_date(&text, time))
		return false;
	if (time->has_date && !take(&text, "T"))
		skip_spaces(&text);
	if ((*text || !time->has_date) && !take_time(&text, time))
		return false;
	skip_spaces(&text);
	if (!take_zone(&text, time))
		return false;
	skip_spaces(&text);
	return !*text;
}

int64_t clock_time_resolve(const struct clock_time *time, uint64_t near_ns, int day_offset)
{
	struct tm parts = {
		.tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day};
	if (!time->has_date) {
		time_t near = (time_t)(near_ns / SECOND_NS) + time->zone_seconds;
		(time->has_zone ? gmtime_r : localtime_r)(&near, &parts);
		parts.tm_mday += day_offset;
	}
	parts.tm_hour = time->hour;
	parts.tm_min = time->minute;
	parts.tm_sec = time->second;
	parts.tm_isdst = -1;
	time_t seconds = time->has_zone ? timegm(&parts) - time->zone_seconds : mktime(&parts);
	return seconds * (int64_t)SECOND_NS + time->nanosecond;
}

struct clock_text clock_text(uint64_t realtime_ns)
{
	time_t seconds = (time_t)(realtime_ns / SECOND_NS);
	struct tm parts;
	localtime_r(&seconds, &parts);
	char date[32], zone[8];
	strftime(date, sizeof date, "%F %T", &parts);
	strftime(zone, sizeof zone, "%z", &parts);
	struct clock_text result;
	snprintf(result.text, sizeof result.text, "%s.%03u %s", date,
		 (unsigned)(realtime_ns / 1000000 % 1000), zone);
	return result;
}
