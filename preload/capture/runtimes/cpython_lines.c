/* The three formats in which code objects have mapped instructions to lines. */
#include "capture/runtimes/cpython_reader.h"

/* The kinds of entry from 3.11 on. Below ONE_LINE the line stays. */
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION, STARTS_ENTRY = 0x80 };

enum { NO_LINE_IN_3_10 = -128 };

struct cursor {
	struct runtime_memory *memory;
	uint64_t next, left; /* what is not in the buffer yet */
	size_t at, size;
	bool failed;
	uint8_t buffer[128];
};

static bool refill(struct cursor *cursor)
{
	size_t size = MIN(cursor->left, sizeof cursor->buffer);
	if (!size ||
	    (cursor->failed = !runtime_read(cursor->memory, cursor->next, cursor->buffer, size)))
		return false;
	cursor->at = 0;
	cursor->size = size;
	cursor->next += size;
	cursor->left -= size;
	return true;
}

static inline bool next_byte(struct cursor *cursor, uint8_t *byte)
{
	if (cursor->at == cursor->size && !refill(cursor))
		return false;
	*byte = cursor->buffer[cursor->at++];
	return true;
}

/* Pairs of steps: to the first instruction of a line, and to that line. */
static int64_t line_in_3_9(struct cursor *cursor, int64_t line, int64_t offset)
{
	for (uint8_t bytes, lines;
	     next_byte(cursor, &bytes) && next_byte(cursor, &lines) && (offset -= bytes) >= 0;)
		line += (int8_t)lines;
	return line;
}

/* Pairs of a range's length and the step to its line. */
static int64_t line_in_3_10(struct cursor *cursor, int64_t line, int64_t offset)
{
	for (uint8_t bytes, lines; next_byte(cursor, &bytes) && next_byte(cursor, &lines);) {
		bool has_line = (int8_t)lines != NO_LINE_IN_3_10;
		line += has_line ? (int8_t)lines : 0;
		if ((offset -= bytes) < 0)
			return has_line ? line : 0;
	}
	return 0;
}

/* Six bits a byte, lowest first; the number's own lowest bit is its sign. */
static int64_t signed_number(struct cursor *cursor)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;
	for (int shift = 0; shift < 36 && byte & 0x40 && next_byte(cursor, &byte); shift += 6)
		value |= (uint64_t)(byte & 0x3f) << shift;
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* An entry's first byte has its kind and how many two-byte instructions it covers. */
static int64_t line_from_3_11(struct cursor *cursor, int64_t line, int64_t offset)
{
	for (uint8_t byte; next_byte(cursor, &byte);) {
		if (!(byte & STARTS_ENTRY))
			continue;
		int kind = byte >> 3 & 15;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += signed_number(cursor);
		else if (kind >= ONE_LINE && kind < NO_COLUMNS)
			line += kind - ONE_LINE;
		if ((offset -= 2 * (int64_t)((byte & 7) + 1)) < 0)
			return kind == NO_LOCATION ? 0 : line;
	}
	return 0;
}

bool cpython_find_line(struct cpython_reader *reader, uint64_t table, int first_line,
		       int64_t offset, uint32_t *line)
{
	_Alignas(8) uint8_t head[PY_OB_SIZE + 8];
	if (!runtime_read(reader->memory, table, head, sizeof head) ||
	    !cpython_is_instance(reader, head, reader->python->bytes_type))
		return false;
	struct cursor cursor;
	cursor.memory = reader->memory;
	cursor.next = table + PY_BYTES_DATA;
	cursor.left = word_in(head, PY_OB_SIZE);
	cursor.at = cursor.size = cursor.failed = 0;
	int64_t found = first_line;
	if (offset >= 0 && reader->layout->minor == 9)
		found = line_in_3_9(&cursor, first_line, offset);
	else if (offset >= 0 && reader->layout->minor == 10)
		found = line_in_3_10(&cursor, first_line, offset);
	else if (offset >= 0)
		found = line_from_3_11(&cursor, first_line, offset);
	*line = found > 0 && found <= INT32_MAX ? found : 0;
	return !cursor.failed;
}
