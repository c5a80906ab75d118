/* The value of one setting, as it was typed. */
#pragma once
#include "abi/settings.h"

struct setting_context {
	void *(*allocate)(size_t size);
	const char *home; /* NULL if HOME is unset */
	bool is_in_run;	  /* the folder may have been made absolute, with any name in front */
};

static inline bool setting_is_text(const struct setting *setting)
{
	return setting->type == SETTING_TEXT || setting->type == SETTING_FOLDER ||
	       setting->type == SETTING_EVENTS;
}

/* Returns NULL, or what is wrong. A bad or empty value changes nothing. Texts need context. */
const char *setting_parse(const struct setting *setting, const char *value,
			  const struct setting_context *context, struct settings *settings);
