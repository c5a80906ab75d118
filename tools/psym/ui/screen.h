/* A full-screen display on standard output, by the escape codes that every terminal shares. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether standard output is such a terminal. */
bool screen_available(void);

/* Takes over the terminal. It is put back on exit, on a fatal signal and while suspended. */
void screen_open(void);

struct screen_size {
	size_t rows, columns;
};

struct screen_size screen_size(void);

/* Replaces the display with text: lines that end in \n. What does not fit is cut. */
void screen_show(const char *text);

enum { SCREEN_TIMEOUT = -1, SCREEN_REDRAW = -2 };

/* Returns a key, SCREEN_REDRAW after a resize or a suspension, or SCREEN_TIMEOUT. */
int screen_wait(uint64_t timeout_ns);
