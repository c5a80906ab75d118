#include "base/json.h"

#include <math.h>

#include "base/escape.h"

static bool is_indented(const struct json *json)
{
	return json->depth && json->depth <= json->indented_levels;
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	if (is_indented(json))
		fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
	else if (json->needs_comma && json->indented_levels)
		putc_unlocked(' ', json->out);
	if (key) {
		put_json_string(json->out, key);
		fputs_unlocked(json->indented_levels ? ": " : ":", json->out);
	}
	json->needs_comma = json->depth > 0;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->out);
	json->depth++;
	json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
	if (is_indented(json) && json->needs_comma)
		fprintf(json->out, "\n%*s", 2 * (int)(json->depth - 1), "");
	putc_unlocked(bracket, json->out);
	json->needs_comma = --json->depth > 0;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_string(struct json *json, const char *key, const char *raw)
{
	begin_value(json, key);
	if (raw)
		put_json_string(json->out, raw);
	else
		fputs_unlocked("null", json->out);
}

/* Exports write millions of integers, and printf would take most of their time. */
static void put_decimal(FILE *out, uint64_t value)
{
	char digits[20];
	size_t first = sizeof digits;
	do
		digits[--first] = (char)('0' + value % 10);
	while (value /= 10);
	fwrite_unlocked(digits + first, 1, sizeof digits - first, out);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	put_decimal(json->out, value);
}

void json_int(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	if (value < 0)
		putc_unlocked('-', json->out);
	put_decimal(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_double(struct json *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		fprintf(json->out, "%.15g", value);
	else
		fputs_unlocked("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
	json_string(json, key, NULL);
}
