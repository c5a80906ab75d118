/* The PSAMP_* settings as flags: PSAMP_MAX_SIZE is --max-size. */
#pragma once
#include "abi/settings.h"
#include "psym/command.h"

enum { MAX_SETTINGS = 32 };

/* Fills flags with one per setting, and returns how many that is. */
size_t make_setting_flags(struct flag flags[MAX_SETTINGS]);

/* Puts the values of those flags into the environment. Exits on a bad one. */
void export_setting_flags(void);

/* Parses the environment. Fails on a bad value, or on a name that looks like a mistyped setting. */
struct error *read_settings(struct settings *settings);
