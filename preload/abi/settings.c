#include "abi/settings.h"

#include <string.h>

#include "abi/typed_text.h"

#define FIELD(name) offsetof(struct settings, name)
#define A_TIME "a time such as 500ms, 30s or 5m"

enum { LONGEST_NAME = 32 };

const struct setting setting_table[] = {
	{"PSAMP_DIR", "psamp.data", "folder for the recording, one log per process", "a folder",
	 SETTING_FOLDER, FIELD(dir), 0, 0, NULL},
	{"PSAMP_EVENT", "cpu", "what to sample",
	 "cpu, wall, or a comma list from `psym list` with up to 8 counters", SETTING_EVENTS,
	 FIELD(events), 0, 0, NULL},
	{"PSAMP_FREQ", "997", "samples per second per thread", "a whole number from 1 to 20000",
	 SETTING_RATE, FIELD(frequency), 1, 20000, NULL},
	{"PSAMP_PERIOD", "", "for counters and alloc: one sample per so many events or bytes",
	 "a count such as 100k, or for alloc a size such as 512K", SETTING_PERIOD, FIELD(period), 1,
	 INT64_MAX, NULL},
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
	{"PSAMP_PAUSED", "off", "record nothing until psym start or psamp_start()", "on or off",
	 SETTING_SWITCH, FIELD(paused), 0, 0, NULL},
	{"PSAMP_MAX_SIZE", "256M", "cap per log", "a size from 4K to 16G, such as 64M",
	 SETTING_SIZE, FIELD(max_size), 4096, 16ull << 30, NULL},
	{"PSAMP_MAX_TOTAL", "", "cap on the folder; the oldest logs of ended processes go",
	 "a size from 1M up, such as 2G, or off", SETTING_CAP, FIELD(max_total), 1 << 20,
	 1ull << 60, NULL},
	{"PSAMP_ROTATE", "off", "at the cap, drop the oldest samples and keep the latest",
	 "on or off", SETTING_SWITCH, FIELD(rotate), 0, 0, NULL},
	{"PSAMP_SAVE_NAMES", "on", "save function names into the recording", "on or off",
	 SETTING_SWITCH, FIELD(save_names), 0, 0, NULL},
	{"PSAMP_PROBE", "", "functions to probe", "a probe such as 'malloc size=%di'", SETTING_TEXT,
	 FIELD(probes), 0, 0, NULL},
	{0},
};

enum { SETTING_TOTAL = sizeof setting_table / sizeof *setting_table - 1 };

static bool starts_with(const char *text, const char *start)
{
	while (*start && *text == *start)
		text++, start++;
	return !*start;
}

/* Every process starts with this, and parsing is most of its cost. */
static bool defaults_to_zero(const struct setting *setting)
{
	const char *fallback = setting->fallback;
	if (setting->type == SETTING_CHOICE && starts_with(setting->choices, fallback))
		return setting->choices[strlen(fallback)] == ',';
	return !*fallback || (setting->type == SETTING_SWITCH && !strcmp(fallback, "off"));
}

void settings_set_defaults(struct settings *settings)
{
	*settings = (struct settings){0};
	for (const struct setting *setting = setting_table; setting->name; setting++) {
		if (defaults_to_zero(setting))
			continue;
		if (setting_is_text(setting))
			*(const char **)((char *)settings + setting->offset) = setting->fallback;
		else
			setting_parse(setting, setting->fallback, NULL, settings);
	}
}

static const struct setting *setting_find(const char *name, size_t length)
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

static const struct setting *setting_nearest(const char *name, size_t length)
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

struct setting_mistake settings_read(char *const *environment, void *(*allocate)(size_t),
				     struct settings *settings)
{
	struct setting_mistake first = {0};
	struct setting_context context = {.allocate = allocate};
	const char *values[SETTING_TOTAL] = {0};
	for (; environment && *environment; environment++) {
		const char *name = *environment;
		if (starts_with(name, "HOME="))
			context.home = name + strlen("HOME=");
		if (!starts_with(name, SETTING_PREFIX))
			continue;
		size_t length = 0;
		while (name[length] && name[length] != '=')
			length++;
		bool is_run = starts_with(name, RUN_VARIABLE "=");
		context.is_in_run |= is_run;
		if (is_run || !name[length])
			continue;
		const struct setting *setting = setting_find(name, length);
		if (setting)
			values[setting - setting_table] = name + length + 1;
		else if (!first.setting)
			first = (struct setting_mistake){setting_nearest(name, length), name,
							 (int)length, NULL};
	}
	/* In the table's order, since the unit of PSAMP_PERIOD depends on PSAMP_EVENT. */
	settings_set_defaults(settings);
	for (size_t i = 0; i < SETTING_TOTAL; i++) {
		const struct setting *setting = &setting_table[i];
		const char *cause =
			values[i] ? setting_parse(setting, values[i], &context, settings) : NULL;
		if (cause && !first.setting) {
			struct typed_text value = typed_trimmed(values[i]);
			first = (struct setting_mistake){setting, value.start,
							 (int)(value.end - value.start), cause};
		}
	}
	return first;
}
