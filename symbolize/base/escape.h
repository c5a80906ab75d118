/*
 * Names from a profiled program are raw bytes. These functions keep them text: control characters
 * (C0, DEL, C1), line separators, direction overrides and bytes that are not UTF-8 become visible
 * escapes such as \x1b and \u202e.
 */
#pragma once
#include <stddef.h>
#include <stdio.h>

/* For a terminal or a line-based format. */
void put_text(FILE *out, const char *raw);

/* What put_text writes, to be freed. It is valid UTF-8, so it also suits protocol buffers. */
char *escaped_text(const char *raw);

/* As put_text, with & < > " ' as entities: for HTML and SVG, in text and in quoted attributes. */
void put_html(FILE *out, const char *raw);

/*
 * A JSON string with its quotes, safe inside <script> too. Parsing it gives raw back, control
 * characters included, except that a byte that is not UTF-8 comes back as the text \xNN.
 */
void put_json_string(FILE *out, const char *raw);

/* Terminal columns that put_text(raw) takes. */
size_t text_width(const char *raw);

/* As escaped_text, with "..." for the middle if it would take more than `columns` (at least 8). */
char *shortened_text(const char *raw, size_t columns);

/* As one word for a shell, in quotes only if it needs them. To be freed. */
char *shell_quoted(const char *raw);
