/* One line of psym dump, as `key=value` pairs or as a JSON object. In a list, keys are NULL. */
#pragma once
#include "base/json.h"

struct dump_line {
	struct json json; /* its file takes the text too */
	bool as_json;
	bool at_list_start;
};

void dump_begin(struct dump_line *line, uint64_t offset, const char *kind);
void dump_end(struct dump_line *line);

void dump_number(struct dump_line *line, const char *key, uint64_t value);

/* Hexadecimal; in JSON a string, since many readers round large numbers. */
void dump_address(struct dump_line *line, const char *key, uint64_t value);

/* A word is ours and needs no quotes; a text is the profiled program's. */
void dump_word(struct dump_line *line, const char *key, const char *word);
void dump_text(struct dump_line *line, const char *key, const char *raw);

void dump_begin_list(struct dump_line *line, const char *key);
void dump_end_list(struct dump_line *line);
