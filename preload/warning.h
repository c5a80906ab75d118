/* The one line that the recorder may print, at start-up: later, descriptor 2 may be anything. */
#pragma once
#include <stdbool.h>

#include "base/text.h"

/* Takes a format as text_format does. Only the first call prints. */
#define warn(...)                                                                                  \
	do {                                                                                       \
		char warning_text[1024];                                                           \
		FORMAT(warning_text, "psamp: " __VA_ARGS__);                                       \
		warning_print(warning_text);                                                       \
	} while (0)

/* Overwrites the text's terminator. */
void warning_print(char *text);

void warn_of_folder(int error);

/* An earlier process of the run has said it. */
void warning_mute(void);

bool warning_was_given(void);
