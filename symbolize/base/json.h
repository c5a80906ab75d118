/*
 * A streaming JSON writer. Start with `struct json json = {.out = file};`. Every function takes
 * the member's key inside an object, and NULL inside an array or at the top.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *out;
	unsigned indented_levels; /* containers down to this depth get one line per member */
	unsigned depth;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_begin_array(struct json *json, const char *key);

/* Closing the outermost container also ends the line, so several documents make JSON Lines. */
void json_end_object(struct json *json);
void json_end_array(struct json *json);

/* raw is escaped by put_json_string; NULL gives null. */
void json_string(struct json *json, const char *key, const char *raw);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_int(struct json *json, const char *key, int64_t value);

/* Writes 15 significant digits, and null for an infinity or NaN. */
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
