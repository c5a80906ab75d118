#include "symbols/jit/jit_code.h"

#include <ctype.h>

#include "abi/map_times.h"
#include "base/intmap.h"
#include "symbols/jit/v8_lines.h"

enum {
	JITDUMP_MAGIC = 0x4a695444,
	JITDUMP_ARCH_TIMESTAMP = 1,
	JITDUMP_HEADER_SIZE = 40,
	RECORD_HEADER_SIZE = 16,
	LOAD_NAME_OFFSET = 40,
	RECORD_LOAD = 0,
	RECORD_MOVE = 1,
	RECORD_LINES = 2, /* of the next load */
};

static void add_code(jit_code_list *list, struct jit_code code)
{
	if (code.size && code.runtime_addr + code.size > code.runtime_addr)
		*vector_add(list) = code;
}

static bool skip_blanks(struct scanner *in)
{
	const uint8_t *start = in->at;
	while (in->at < in->end && (*in->at == ' ' || *in->at == '\t'))
		in->at++;
	return in->at > start;
}

/* A hexadecimal number, with or without 0x, and the blanks that must follow it. */
static bool scan_hex_field(struct scanner *in, uint64_t *value)
{
	if (scanner_left(in) > 2 && in->at[0] == '0' && tolower(in->at[1]) == 'x')
		in->at += 2;
	size_t digits = 0;
	for (*value = 0; in->at < in->end && isxdigit(*in->at); in->at++, digits++)
		*value = *value << 4 |
			 (isdigit(*in->at) ? *in->at - '0' : tolower(*in->at) - 'a' + 10);
	return digits && digits <= 16 && skip_blanks(in);
}

/* Lines that are no entry are passed over: Node writes the newlines in a name as they are. */
static void read_map_line(struct scanner line, struct saved_map_time time, jit_code_list *list)
{
	while (line.end > line.at && isspace(line.end[-1]))
		line.end--;
	skip_blanks(&line);
	struct jit_code code = {.earliest_ns = time.earliest_ns, .latest_ns = time.latest_ns};
	if (!scan_hex_field(&line, &code.runtime_addr) || !scan_hex_field(&line, &code.size))
		return;
	code.name = scan_span(&line, scanner_left(&line));
	add_code(list, code);
}

static struct saved_map_time next_map_time(struct scanner *in)
{
	struct saved_map_time time = {.latest_ns = UINT64_MAX, .size = UINT64_MAX};
	struct byte_span bytes = scan_span(in, sizeof time);
	if (bytes.data)
		memcpy(&time, bytes.data, sizeof time);
	return time;
}

void read_perf_map(struct byte_span content, struct byte_span times, jit_code_list *list)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	bool marked = content.size >= 3 && !memcmp(content.data, byte_order_mark, 3);
	struct scanner in = scanner_at(content, marked ? 3 : 0);
	struct scanner times_left = scanner_at(times, 0);
	struct saved_map_time time = {0};
	for (const uint8_t *end; in.at && (end = memchr(in.at, '\n', scanner_left(&in)));) {
		while ((uint64_t)(in.at - content.data) >= time.size)
			time = next_map_time(&times_left);
		read_map_line((struct scanner){.at = in.at, .end = end}, time, list);
		in.at = end + 1;
	}
}

static void read_load(struct scanner *in, uint64_t time_ns, struct byte_span lines,
		      jit_code_list *list, struct intmap *by_index)
{
	struct jit_code code = {.earliest_ns = time_ns, .latest_ns = time_ns};
	scan_span(in, 16); /* pid, tid, vma */
	code.runtime_addr = scan_fixed(in, 8);
	code.size = scan_fixed(in, 8);
	uint64_t index = scan_fixed(in, 8);
	const char *name = scan_string(in);
	if (!name)
		return;
	code.name = (struct byte_span){(const uint8_t *)name, strlen(name)};
	if (v8_label_has_lines(code.name))
		code.lines = lines;
	size_t position = list->count;
	add_code(list, code);
	if (list->count > position)
		*intmap_slot(by_index, index) = (uint32_t)position;
}

static void read_move(struct scanner *in, uint64_t time_ns, jit_code_list *list,
		      const struct intmap *by_index)
{
	scan_span(in, 16);
	uint64_t from = scan_fixed(in, 8);
	uint64_t to = scan_fixed(in, 8);
	uint64_t size = scan_fixed(in, 8);
	uint32_t loaded = intmap_get(by_index, scan_fixed(in, 8));
	if (in->failed)
		return;
	struct byte_span none = {0}, name = loaded == INTMAP_NONE ? none : list->at[loaded].name;
	add_code(list, (struct jit_code){from, size, time_ns, time_ns, .name = none});
	add_code(list, (struct jit_code){to, size, time_ns, time_ns, .name = name});
}

struct record {
	uint64_t kind, time_ns;
	struct byte_span body;
};

/* Fails if content is no jitdump. */
static struct scanner first_record(struct byte_span content)
{
	uint64_t header_size = span_fixed(content, 8, 4);
	bool is_jitdump =
		span_fixed(content, 0, 4) == JITDUMP_MAGIC && header_size >= JITDUMP_HEADER_SIZE;
	return scanner_at(content, is_jitdump ? header_size : UINT64_MAX);
}

static bool next_record(struct scanner *in, struct record *record)
{
	record->kind = scan_fixed(in, 4);
	uint64_t size = scan_fixed(in, 4);
	record->time_ns = scan_fixed(in, 8);
	record->body = scan_span(in, size - RECORD_HEADER_SIZE);
	return !in->failed;
}

bool read_jitdump(struct byte_span content, jit_code_list *list)
{
	struct intmap by_index = {0};
	struct byte_span lines = {0};
	struct scanner in = first_record(content);
	for (struct record record; scanner_left(&in) && next_record(&in, &record);) {
		struct scanner body = scanner_at(record.body, 0);
		if (record.kind == RECORD_LOAD) {
			read_load(&body, record.time_ns, lines, list, &by_index);
			lines = (struct byte_span){0};
		} else if (record.kind == RECORD_MOVE) {
			read_move(&body, record.time_ns, list, &by_index);
		} else if (record.kind == RECORD_LINES) {
			lines = record.body;
		}
	}
	intmap_free(&by_index);
	/* Such times count the processor's cycles, which samples do not have. */
	if (span_fixed(content, 32, 8) & JITDUMP_ARCH_TIMESTAMP) {
		for (size_t i = 0; i < list->count; i++) {
			list->at[i].earliest_ns = 0;
			list->at[i].latest_ns = UINT64_MAX;
		}
	}
	return !in.failed;
}

static void write_record(byte_writer *out, const struct record *record)
{
	write_fixed(out, record->kind, 4);
	write_fixed(out, RECORD_HEADER_SIZE + record->body.size, 4);
	write_fixed(out, record->time_ns, 8);
	write_raw(out, record->body.data, record->body.size);
}

void shorten_jitdump(struct byte_span content, byte_writer *out)
{
	struct scanner in = first_record(content);
	if (!in.failed)
		write_raw(out, content.data, (size_t)(in.at - content.data));
	for (struct record record, lines = {0}; scanner_left(&in) && next_record(&in, &record);) {
		const char *name = span_string(record.body, LOAD_NAME_OFFSET);
		if (record.kind == RECORD_LOAD && name) {
			record.body.size = LOAD_NAME_OFFSET + strlen(name) + 1;
			if (lines.body.size &&
			    v8_label_has_lines(span_from(record.body, LOAD_NAME_OFFSET)))
				write_record(out, &lines);
			write_record(out, &record);
			lines = (struct record){0};
		} else if (record.kind == RECORD_MOVE) {
			write_record(out, &record);
		} else if (record.kind == RECORD_LINES) {
			lines = record;
		}
	}
	if (in.failed && out->count)
		write_fixed(out, 0, 1); /* so that it still reads as cut */
}
