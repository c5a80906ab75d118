#include "abi/settings.h"

#include <string.h>

#include "abi/counters.h"

#define FIELD(name) offsetof(struct settings, name)
#define A_TIME "a time such as 500ms, 30s or 5m"
#define EVENT_NAMES "cpu,wall,alloc"

enum { LONGEST_NAME = 32 };

const struct setting setting_table[] = {
	{"PSAMP_DIR", "psamp.data", "folder for the recording, one log per process", "a folder",
	 SETTING_TEXT, FIELD(dir), 0, 0, NULL},
	{"PSAMP_EVENT", "cpu", "what to sample",
	 "cpu, wall, or a comma list from `psym list` with up to 8 counters", SETTING_EVENTS,
	 FIELD(events), 0, 0, NULL},
	{"PSAMP_FREQ", "997", "samples per second per thread", "a whole number from 1 to 20000",
	 SETTING_COUNT, FIELD(frequency), 1, 20000, NULL},
	{"PSAMP_PERIOD", "", "for counters and alloc: one sample per so many events or bytes",
	 "a whole number from 1", SETTING_COUNT, FIELD(period), 1, INT64_MAX, NULL},
	{"PSAMP_ENGINE", "auto", "where samples of CPU time come from", "auto, perf or timer",
	 SETTING_CHOICE, FIELD(engine), 0, 0, "auto,perf,timer"},
	{"PSAMP_UNWIND", "auto", "how stacks are walked", "auto, dwarf or fp", SETTING_CHOICE,
	 FIELD(unwind), 0, 0, "auto,dwarf,fp"},
	{"PSAMP_DELIVERY", "auto", "whether busy threads may take their samples in batches",
	 "auto or signal", SETTING_CHOICE, FIELD(delivery), 0, 0, "auto,signal"},
	{"PSAMP_DELAY", "", "how long after the start of the run to begin", A_TIME,
	 SETTING_DURATION, FIELD(delay_ns), 0, INT64_MAX / 2, NULL},
	{"PSAMP_DURATION", "", "for how long to record", A_TIME, SETTING_DURATION,
	 FIELD(duration_ns), 1, INT64_MAX / 2, NULL},
	{"PSAMP_PAUSED", "off", "record nothing until the program calls psamp_start()", "on or off",
	 SETTING_SWITCH, FIELD(paused), 0, 0, NULL},
	{"PSAMP_MAX_SIZE", "256M", "cap per log", "a size from 4K to 16G, such as 64M",
	 SETTING_SIZE, FIELD(max_size), 4096, 16ull << 30, NULL},
	{"PSAMP_ROTATE", "off", "at the cap, drop the oldest samples and keep the latest",
	 "on or off", SETTING_SWITCH, FIELD(rotate), 0, 0, NULL},
	{"PSAMP_SAVE_NAMES", "on", "save function names into the recording", "on or off",
	 SETTING_SWITCH, FIELD(save_names), 0, 0, NULL},
	{"PSAMP_PROBE", "", "functions to probe", "a probe such as 'malloc size=%di'", SETTING_TEXT,
	 FIELD(probes), 0, 0, NULL},
	{0},
};

struct unit {
	const char *names; /* a comma list; an empty item allows a bare number */
	uint64_t scale;
};

static const struct unit no_units[] = {{",", 1}, {0}};
static const struct unit time_units[] = {
	{"us", 1000},
	{"ms", 1000000},
	{",s", 1000000000},
	{"m,min", 60000000000},
	{"h", 3600000000000},
	{"d", 86400000000000},
	{0},
};
static const struct unit size_units[] = {
	{",B", 1}, {"K,k,KB,KiB", 1 << 10}, {"M,m,MB,MiB", 1 << 20}, {"G,g,GB,GiB", 1 << 30}, {0},
};

bool event_list_next(const char **list, const char **item, size_t *length)
{
	const char *start = *list;
	if (!*start)
		return false;
	while (*start == ' ')
		start++;
	const char *end = start;
	while (*end && *end != ',')
		end++;
	*list = end + (*end == ',');
	while (end > start && end[-1] == ' ')
		end--;
	*item = start;
	*length = end - start;
	return true;
}

int event_list_find(const char *list, const char *name, size_t length)
{
	const char *item;
	size_t item_length;
	for (int i = 0; event_list_next(&list, &item, &item_length); i++)
		if (item_length == length && !memcmp(item, name, length))
			return i;
	return -1;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result)
{
	uint64_t whole = 0, thousandths = 0;
	if (!is_digit(*text))
		return false;
	for (; is_digit(*text); text++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, *text - '0', &whole))
			return false;
	if (*text == '.' && units != no_units)
		for (unsigned place = 100; is_digit(*++text); place /= 10)
			thousandths += place * (*text - '0');
	for (; units->names; units++)
		if (event_list_find(units->names, text, strlen(text)) >= 0)
			return !__builtin_mul_overflow(whole, units->scale, result) &&
			       !__builtin_add_overflow(*result, thousandths * units->scale / 1000,
						       result);
	return false;
}

static bool are_events(const char *list)
{
	const char *item;
	size_t length, counters = 0;
	struct counter counter;
	while (event_list_next(&list, &item, &length))
		if (event_list_find(EVENT_NAMES, item, length) < 0 &&
		    (!counter_find(item, length, &counter) || ++counters > MAX_COUNTERS))
			return false;
	return true;
}

static bool parse_number(const struct setting *setting, const char *value, uint64_t *number)
{
	if (setting->type == SETTING_CHOICE || setting->type == SETTING_SWITCH) {
		bool is_switch = setting->type == SETTING_SWITCH;
		int index = event_list_find(is_switch ? "off,on,0,1,no,yes,false,true"
						      : setting->choices,
					    value, strlen(value));
		*number = is_switch ? index % 2 : index;
		return index >= 0;
	}
	const struct unit *units = setting->type == SETTING_DURATION ? time_units
				   : setting->type == SETTING_SIZE   ? size_units
								     : no_units;
	return parse_quantity(value, units, number) && *number >= setting->least &&
	       *number <= setting->most;
}

bool setting_parse(const struct setting *setting, const char *value, struct settings *settings)
{
	void *field = (char *)settings + setting->offset;
	uint64_t number;
	if (!*value)
		return true;
	if (setting->type == SETTING_EVENTS && !are_events(value))
		return false;
	if (setting->type == SETTING_EVENTS || setting->type == SETTING_TEXT) {
		*(const char **)field = value;
		return true;
	}
	if (!parse_number(setting, value, &number))
		return false;
	*(uint64_t *)field = number;
	return true;
}

void settings_set_defaults(struct settings *settings)
{
	*settings = (struct settings){0};
	for (const struct setting *setting = setting_table; setting->name; setting++)
		setting_parse(setting, setting->fallback, settings);
}

const struct setting *setting_find(const char *name, size_t length)
{
	for (const struct setting *setting = setting_table; setting->name; setting++)
		if (event_list_find(setting->name, name, length) == 0)
			return setting;
	return NULL;
}

/* Edits that turn one name into the other. One that extends the other counts as a single edit. */
static size_t distance(const char *typed, size_t length, const char *known)
{
	size_t known_length = strlen(known), row[LONGEST_NAME + 1];
	size_t shorter = length < known_length ? length : known_length;
	if (shorter >= sizeof SETTING_PREFIX + 2 && !memcmp(typed, known, shorter))
		return 1;
	for (size_t j = 0; j <= known_length; j++)
		row[j] = j;
	for (size_t i = 0; i < length; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= known_length; j++) {
			size_t replace = diagonal + ((typed[i] | 32) != (known[j - 1] | 32));
			size_t insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
			diagonal = row[j];
			row[j] = replace < insert ? replace : insert;
		}
	}
	return row[known_length];
}

const struct setting *setting_nearest(const char *name, size_t length)
{
	const struct setting *nearest = NULL;
	size_t least = 3;
	for (const struct setting *setting = setting_table; setting->name; setting++) {
		size_t edits = distance(name, length, setting->name);
		if (edits < least) {
			least = edits;
			nearest = setting;
		}
	}
	return nearest;
}
