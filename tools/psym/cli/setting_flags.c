#include "psym/cli/setting_flags.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "abi/counters.h"
#include "abi/probes.h"
#include "base/near.h"
#include "psym/ui/terminal.h"

/* Indexed like setting_table. */
static struct {
	char name[32], help[160];
	const char *const *values;
	bool toggled;
} slots[MAX_SETTINGS];

static const struct spelling {
	const char *setting;
	char letter;
	const char *argument;
	const char *joint; /* between the values of a repeated flag; without one, the last counts */
} spellings[] = {
	{"PSAMP_DIR", 'o', "DIR", NULL},  {"PSAMP_EVENT", 'e', "EVENT", ","},
	{"PSAMP_FREQ", 'F', "HZ", NULL},  {"PSAMP_PERIOD", 'c', "N", NULL},
	{"PSAMP_PROBE", 0, "PROBE", ";"},
};

static struct spelling spelling_of(const struct setting *setting)
{
	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		if (!strcmp(spellings[i].setting, setting->name))
			return spellings[i];
	static const char *const arguments[] = {
		[SETTING_TEXT] = "TEXT", [SETTING_FOLDER] = "DIR",   [SETTING_RATE] = "HZ",
		[SETTING_PERIOD] = "N",	 [SETTING_COUNT] = "N",	     [SETTING_DURATION] = "TIME",
		[SETTING_SIZE] = "SIZE", [SETTING_CHOICE] = "WHICH", [SETTING_SWITCH] = NULL,
		[SETTING_CAP] = "SIZE",
	};
	return (struct spelling){.argument = arguments[setting->type]};
}

static bool is_on_by_default(const struct setting *setting)
{
	return setting->type == SETTING_SWITCH && !strcmp(setting->fallback, "on");
}

static void describe(const struct setting *setting, char *help, size_t size)
{
	if (setting->type == SETTING_CHOICE)
		snprintf(help, size, "%s: %s", setting->meaning, setting->expected);
	else if (setting->type == SETTING_SWITCH || !*setting->fallback)
		snprintf(help, size, "%s%s", is_on_by_default(setting) ? "do not " : "",
			 setting->meaning);
	else
		snprintf(help, size, "%s (default: %s)", setting->meaning, setting->fallback);
}

size_t make_setting_flags(struct flag flags[MAX_SETTINGS])
{
	size_t i = 0;
	for (; setting_table[i].name; i++) {
		const struct setting *setting = &setting_table[i];
		snprintf(slots[i].name, sizeof slots[i].name, "%s%s",
			 is_on_by_default(setting) ? "no-" : "",
			 setting->name + strlen(SETTING_PREFIX));
		for (char *c = slots[i].name; *c; c++)
			*c = (char)(*c == '_' ? '-' : tolower(*c));
		describe(setting, slots[i].help, sizeof slots[i].help);

		struct spelling spelling = spelling_of(setting);
		bool is_switch = setting->type == SETTING_SWITCH;
		flags[i] = (struct flag){
			.name = slots[i].name,
			.letter = spelling.letter,
			.type = is_switch ? FLAG_SWITCH : FLAG_LIST,
			.target = is_switch ? (void *)&slots[i].toggled : (void *)&slots[i].values,
			.argument = spelling.argument,
			.help = slots[i].help,
		};
	}
	return i;
}

/* For the first name in the list that is no event. To be freed. */
static char *event_remedy(const char *typed, const char *otherwise)
{
	static const char *const others[] = {"cpu", EVENT_WALL, EVENT_ALLOC};
	AUTO_FREE char *tidy = xstrdup(typed);
	event_list_tidy(typed, tidy);
	const char *list = tidy, *item;
	for (size_t length; event_list_next(&list, &item, &length);) {
		if (event_list_find(BUILT_IN_EVENTS, item, length) >= 0 ||
		    counter_find(item, length, &(struct counter){0}))
			continue;
		AUTO_FREE char *name = xstrndup(item, length);
		struct near_matches near = {.word = name};
		for (size_t i = 0; i < COUNT_OF(others); i++)
			near_offer(&near, others[i]);
		for (const struct counter *counter = counter_table; *counter->name; counter++)
			near_offer(&near, counter->name);
		return near_remedy(&near, otherwise);
	}
	return xstrdup(otherwise);
}

static struct error *bad_value(const struct setting *setting, const char *value, const char *cause)
{
	AUTO_FREE char *choices = xstrdup(setting->choices ?: "");
	struct near_matches near = {.word = value};
	for (char *rest = choices, *choice; *choices && (choice = strsep(&rest, ","));)
		near_offer(&near, choice);
	AUTO_FREE char *otherwise = xformat("use %s", setting->expected);
	AUTO_FREE char *remedy = setting->type == SETTING_EVENTS ? event_remedy(value, otherwise)
								 : near_remedy(&near, otherwise);
	size_t i = (size_t)(setting - setting_table);
	return error_with_remedy(remedy, "%s%s cannot be '%s': %s", slots[i].values ? "--" : "",
				 slots[i].values ? slots[i].name : setting->name, value, cause);
}

static char *joined(const char *const *values, const char *joint)
{
	char *text = xstrdup(*values);
	while (*++values) {
		AUTO_FREE char *earlier = text;
		text = joint ? xformat("%s%s%s", earlier, joint, *values) : xstrdup(*values);
	}
	return text;
}

void export_setting_flags(void)
{
	for (size_t i = 0; setting_table[i].name; i++) {
		const struct setting *setting = &setting_table[i];
		if (slots[i].toggled)
			setenv(setting->name, is_on_by_default(setting) ? "off" : "on", true);
		if (!slots[i].values)
			continue;
		AUTO_FREE char *value = joined(slots[i].values, spelling_of(setting).joint);
		if (!*value)
			fail_with(EXIT_USAGE, bad_value(setting, value, "it is empty"));
		setenv(setting->name, value, true);
	}
}

static struct error *check_probes(const char *list)
{
	/* Probes work on no other processor. Elsewhere the recorder says so. */
	const struct calling_convention *convention = calling_convention_of(EM_X86_64);
	while (list && probe_list_has_more(&list)) {
		struct probe_spec spec;
		const char *start = list, *mistake = probe_parse(&list, convention, &spec);
		if (mistake)
			return error_with_remedy(mistake, "'%.*s' is no probe",
						 (int)strcspn(start, ";"), start);
	}
	return NULL;
}

static void *allocate(size_t size)
{
	return xcalloc(size, 1);
}

struct error *read_settings(struct settings *settings)
{
	struct setting_mistake mistake = settings_read(environ, allocate, settings);
	if (!mistake.setting)
		return check_probes(settings->probes);
	AUTO_FREE char *text = xstrndup(mistake.text, (size_t)mistake.length);
	if (mistake.cause)
		return bad_value(mistake.setting, text, mistake.cause);
	AUTO_FREE char *remedy = xformat("did you mean %s?", mistake.setting->name);
	return error_with_remedy(remedy, "%s is no setting", text);
}
