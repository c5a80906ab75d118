/* Turns the names in a class file into those that a Java programmer writes. */
#pragma once
#include "capture/runtimes/functions.h"

/* UTF-8, not terminated, and cut if it is too long. */
struct spelling {
	size_t size;
	char text[FUNCTION_MAX_TEXT];
};

/* "app/Main", "run" and "(I[J)V" give "app.Main.run(int, long[])". Fails if they cannot be names.
 */
bool spell_method(struct spelling *out, const char *holder, const char *name,
		  const char *signature);

/* "app/Main$Inner" and "Main.java" give "app/Main.java". Empty if source is. */
void spell_source_path(struct spelling *out, const char *holder, const char *source);
