/* The PSAMP_* variables: one table and one parser for the recorder and for psym. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SETTING_PREFIX "PSAMP_"

/*
 * Ties the processes of a run together; not for users. psym record sets it to 16 hexadecimal
 * digits and ":new". The first image replaces what follows the digits.
 */
#define RUN_VARIABLE "PSAMP_RUN"

/* The events that are no counters. */
#define BUILT_IN_EVENTS "cpu,wall,alloc"

enum engine_choice { ENGINE_AUTO, ENGINE_PERF, ENGINE_TIMER };
enum unwind_choice { UNWIND_AUTO, UNWIND_DWARF, UNWIND_FP };
enum delivery_choice { DELIVERY_AUTO, DELIVERY_SIGNAL };

struct settings {
	const char *dir;
	const char *events; /* a comma list: walk it with event_list_next */
	const char *probes; /* NULL if none */
	uint64_t frequency;
	uint64_t period; /* 0: by frequency */
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0: to the end */
	uint64_t max_size;
	uint64_t max_total; /* as given: use settings_max_total */
	uint64_t engine;    /* enum engine_choice */
	uint64_t unwind;    /* enum unwind_choice */
	uint64_t delivery;  /* enum delivery_choice */
	uint64_t rotate;
	uint64_t save_names;
	uint64_t paused;
};

#define CAP_OFF UINT64_MAX

/* The cap on the folder, or 0 if it has none. */
static inline uint64_t settings_max_total(const struct settings *settings)
{
	if (settings->max_total || !settings->rotate)
		return settings->max_total == CAP_OFF ? 0 : settings->max_total;
	return 4 * settings->max_size > 1 << 30 ? 4 * settings->max_size : 1 << 30;
}

enum setting_type {
	SETTING_TEXT,
	SETTING_FOLDER,
	SETTING_EVENTS,
	SETTING_COUNT,
	SETTING_RATE,
	SETTING_PERIOD, /* a size for alloc, else a count */
	SETTING_DURATION,
	SETTING_SIZE,
	SETTING_CAP, /* a size, or CAP_OFF */
	SETTING_CHOICE,
	SETTING_SWITCH,
};

struct setting {
	const char *name;
	const char *fallback; /* the default, as a user would type it; "" if none */
	const char *meaning;
	const char *expected; /* completes "use ..." */
	enum setting_type type;
	size_t offset;
	uint64_t least, most;
	const char *choices; /* a comma list, in the order of the enum */
};

/* Ends with a NULL name. */
extern const struct setting setting_table[];

void settings_set_defaults(struct settings *settings);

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

struct setting_mistake {
	const struct setting *setting; /* NULL if there is no mistake */
	const char *text;	       /* the value, or the name if that is what was mistyped */
	int length;
	const char *cause; /* NULL for a mistyped name */
};

/* A bad value leaves the default. Returns one of the mistakes. Texts are put in allocated memory.
 */
struct setting_mistake settings_read(char *const *environment, void *(*allocate)(size_t),
				     struct settings *settings);

/* Rewrites events as typed, such as "[CPU, Wall]", as a comma list. That is never longer. */
void event_list_tidy(const char *typed, char *list);

/* Gives the next item of a comma list, without blanks around it, and advances *list. */
bool event_list_next(const char **list, const char **item, size_t *length);

/* The position of name in a comma list, or -1. */
int event_list_find(const char *list, const char *name, size_t length);
