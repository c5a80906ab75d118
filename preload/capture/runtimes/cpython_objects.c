#include "capture/runtimes/cpython_reader.h"

/* PyASCIIObject.state */
enum { KIND_SHIFT = 2, KIND_MASK = 7, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };

/*
 * The allocator puts a link or 0 over the count of a freed object. From 3.14 on, flags share that
 * word with the count: they lie in its top bits, which no link has.
 */
bool cpython_is_alive(const uint8_t *head)
{
	uint64_t count = word_in(head, 0);
	return (uint32_t)count && (!(count >> 32) || count >> 48);
}

/* A program that links libpython without PIC has its own copy of each type that it names. */
static bool is_copy_of(struct cpython_reader *reader, uint64_t found, uint64_t type)
{
	uint64_t found_name, name;
	return runtime_read_word(reader->memory, found + PY_TP_NAME, &found_name) &&
	       runtime_read_word(reader->memory, type + PY_TP_NAME, &name) && found_name == name;
}

bool cpython_is_instance(struct cpython_reader *reader, const uint8_t *head, uint64_t type)
{
	uint64_t found = word_in(head, PY_OB_TYPE);
	return found == type || is_copy_of(reader, found, type);
}

/* Python keeps a path's undecodable bytes as lone surrogates: they become those bytes again. */
static size_t encode_utf8(uint32_t letter, char *out)
{
	if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
		*out = (char)letter;
		return 1;
	}
	size_t size = letter < 0x800 ? 2 : letter < 0x10000 ? 3 : 4;
	for (size_t i = size; --i; letter >>= 6)
		out[i] = (char)(0x80 | (letter & 0x3f));
	*out = (char)(0xff00 >> size | letter);
	return size;
}

static bool append_wide(struct cpython_reader *reader, uint64_t data, size_t length, size_t width,
			struct cpython_text *text)
{
	for (size_t i = 0; i < length; i++) {
		uint32_t letter = 0;
		if (!runtime_read(reader->memory, data + i * width, &letter, width))
			return false;
		text->size += encode_utf8(letter, text->bytes + text->size);
	}
	return true;
}

bool cpython_append_str(struct cpython_reader *reader, uint64_t object, bool keeps_end,
			struct cpython_text *text)
{
	_Alignas(8) uint8_t head[PY_UNICODE_STATE + 8];
	if (!runtime_read(reader->memory, object, head, sizeof head))
		return false;
	uint32_t state = int_in(head, PY_UNICODE_STATE);
	size_t width = state >> KIND_SHIFT & KIND_MASK;
	if (width != 1 && width != 2 && width != 4)
		return false;
	uint64_t data = object + (state & IS_ASCII ? reader->layout->ascii_size
						   : reader->layout->compact_size);
	/* An instance of a subclass of str keeps its letters elsewhere. */
	if (state & IS_COMPACT ? !cpython_is_instance(reader, head, reader->python->unicode_type)
			       : !runtime_read_word(reader->memory,
						    object + reader->layout->compact_size, &data))
		return false;
	size_t whole = word_in(head, PY_OB_SIZE), room = FUNCTION_MAX_TEXT - text->size;
	size_t length = MIN(whole, state & IS_ASCII ? room : room / MIN(width + 1, 4));
	data += keeps_end ? (whole - length) * width : 0;
	if (!(state & IS_ASCII))
		return append_wide(reader, data, length, width, text);
	text->size += length;
	return runtime_read(reader->memory, data, text->bytes + text->size - length, length);
}
