/* The value of one setting, as it was typed. */
#include <string.h>

#include "abi/counters.h"
#include "abi/quantity.h"
#include "abi/settings.h"
#include "abi/typed_text.h"

#define SWITCH_WORDS "off,on,0,1,no,yes,n,y,false,true,disable,enable,disabled,enabled"
#define NO_CAP_WORDS "off,0,no,false,none,unlimited"

static const char *check_events(const char *list)
{
	const char *item;
	size_t length, counters = 0;
	struct counter counter;
	if (!*list)
		return "it names no event";
	while (event_list_next(&list, &item, &length)) {
		if (event_list_find(BUILT_IN_EVENTS, item, length) >= 0)
			continue;
		if (!counter_find(item, length, &counter))
			return "it names an unknown event";
		if (++counters > MAX_COUNTERS)
			return "it names too many counters";
	}
	return NULL;
}

static const char *check_folder(struct typed_text path)
{
	for (const char *at = path.start; at < path.end && path.end[-1] != '/'; at++)
		if (*at == '\r' || *at == '\n' ||
		    (typed_blank_size(at) && at[1] == '#' && typed_blank_size(at + 2)))
			return "it holds a comment or a second line, and such a name needs / after it";
	return NULL;
}

/* No shell has seen a value from an env file. On success, *home is what goes before *path. */
static const char *find_home(struct typed_text *path, const char *known_home, const char **home)
{
	size_t length = 0;
	while (path->start + length < path->end && path->start[length] != '/')
		length++;
	if (*path->start != '~' && *path->start != '$')
		return NULL;
	if (event_list_find("~,$HOME,${HOME}", path->start, length) < 0)
		return "no shell has expanded it, and a folder of that name needs ./ before it";
	if (!known_home || *known_home != '/')
		return "HOME is not set";
	*home = known_home;
	path->start += length;
	return NULL;
}

/* The text is always copied: programs that set their title write over the environment. */
static const char *parse_text(const struct setting *setting, const char *value,
			      const struct setting_context *context, const char **field)
{
	struct typed_text text = typed_trimmed(value);
	const char *home = "", *mistake = NULL;
	if (setting->type == SETTING_FOLDER && !context->is_in_run)
		mistake = check_folder(text);
	if (setting->type == SETTING_FOLDER && !mistake)
		mistake = find_home(&text, context->home, &home);
	if (mistake)
		return mistake;
	size_t home_length = strlen(home), length = (size_t)(text.end - text.start);
	char *copy = context->allocate(home_length + strlen(value) + 1);
	if (!copy)
		return "there is no memory for it";
	if (setting->type == SETTING_EVENTS) {
		event_list_tidy(value, copy);
		mistake = check_events(copy);
	} else {
		memcpy(copy, home, home_length + 1);
		memcpy(copy + home_length, text.start, length);
		copy[home_length + length] = 0;
	}
	if (!mistake)
		*field = copy;
	return mistake;
}

static const char *parse_word(const struct setting *setting, const char *value, uint64_t *field)
{
	bool is_switch = setting->type == SETTING_SWITCH;
	int index =
		typed_find(is_switch ? SWITCH_WORDS : setting->choices, typed_uncommented(value));
	if (index < 0)
		return "there is no such choice";
	*field = (uint64_t)(is_switch ? index % 2 : index);
	return NULL;
}

static enum quantity_kind kind_of(const struct setting *setting, const struct settings *settings)
{
	switch (setting->type) {
	case SETTING_RATE:
		return QUANTITY_RATE;
	case SETTING_DURATION:
		return QUANTITY_TIME;
	case SETTING_SIZE:
	case SETTING_CAP:
		return QUANTITY_SIZE;
	case SETTING_PERIOD:
		return event_list_find(settings->events, "alloc", strlen("alloc")) < 0
			       ? QUANTITY_COUNT
			       : QUANTITY_SIZE;
	default:
		return QUANTITY_COUNT;
	}
}

const char *setting_parse(const struct setting *setting, const char *value,
			  const struct setting_context *context, struct settings *settings)
{
	void *field = (char *)settings + setting->offset;
	struct typed_text text = typed_trimmed(value);
	if (text.start == text.end)
		return NULL;
	if (setting->type == SETTING_CHOICE || setting->type == SETTING_SWITCH)
		return parse_word(setting, value, field);
	if (setting_is_text(setting))
		return parse_text(setting, value, context, field);
	if (setting->type == SETTING_CAP &&
	    typed_find(NO_CAP_WORDS, typed_uncommented(value)) >= 0) {
		*(uint64_t *)field = CAP_OFF;
		return NULL;
	}
	uint64_t number;
	const char *mistake = quantity_parse_whole(kind_of(setting, settings), value, &number);
	if (mistake)
		return mistake;
	if (number < setting->least || number > setting->most)
		return number < setting->least ? "it is too small" : "it is too large";
	*(uint64_t *)field = number;
	return NULL;
}
