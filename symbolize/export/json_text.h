/* JSON for viewers that we do not control. */
#pragma once
#include "base/escape.h"
#include "base/json.h"
#include "base/memory.h"

/* As json_string, but control characters stay escaped when parsed: some viewers print to a tty. */
static inline void json_text(struct json *json, const char *key, const char *raw)
{
	AUTO_FREE char *text = escaped_text(raw);
	json_string(json, key, text);
}

static inline void json_empty_array(struct json *json, const char *key)
{
	json_begin_array(json, key);
	json_end_array(json);
}
