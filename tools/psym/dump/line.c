#include "psym/dump/line.h"

#include <inttypes.h>

#include "base/escape.h"

static FILE *begin_field(struct dump_line *line, const char *key)
{
	FILE *out = line->json.out;
	if (!line->at_list_start)
		putc_unlocked(' ', out);
	line->at_list_start = false;
	if (key) {
		fputs_unlocked(key, out);
		putc_unlocked('=', out);
	}
	return out;
}

void dump_begin(struct dump_line *line, uint64_t offset, const char *kind)
{
	if (!line->as_json) {
		fprintf(line->json.out, "%8" PRIu64 " %-7s", offset, kind);
		return;
	}
	json_begin_object(&line->json, NULL);
	json_uint(&line->json, "offset", offset);
	json_string(&line->json, "kind", kind);
}

void dump_end(struct dump_line *line)
{
	if (line->as_json)
		json_end_object(&line->json);
	else
		putc_unlocked('\n', line->json.out);
}

void dump_number(struct dump_line *line, const char *key, uint64_t value)
{
	if (line->as_json)
		json_uint(&line->json, key, value);
	else
		fprintf(begin_field(line, key), "%" PRIu64, value);
}

void dump_address(struct dump_line *line, const char *key, uint64_t value)
{
	char text[sizeof "0x" + 16];
	snprintf(text, sizeof text, "0x%" PRIx64, value);
	dump_word(line, key, text);
}

void dump_word(struct dump_line *line, const char *key, const char *word)
{
	if (line->as_json)
		json_string(&line->json, key, word);
	else
		fputs_unlocked(word, begin_field(line, key));
}

void dump_text(struct dump_line *line, const char *key, const char *raw)
{
	if (line->as_json)
		json_string(&line->json, key, raw);
	else
		put_json_string(begin_field(line, key), raw);
}

void dump_begin_list(struct dump_line *line, const char *key)
{
	if (line->as_json) {
		json_begin_array(&line->json, key);
		return;
	}
	putc_unlocked('[', begin_field(line, key));
	line->at_list_start = true;
}

void dump_end_list(struct dump_line *line)
{
	line->at_list_start = false;
	if (line->as_json)
		json_end_array(&line->json);
	else
		putc_unlocked(']', line->json.out);
}
