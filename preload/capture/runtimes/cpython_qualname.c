/*
 * Before 3.11 only a function knows its qualified name, and a frame does not point to its function.
 * So we look where that is likely to be, for one that has the frame's code.
 */
#include <string.h>

#include "capture/runtimes/cpython_reader.h"

/* The same in 3.9 and 3.10. */
enum {
	CODE_ARGUMENT_COUNT = 16,
	CODE_STACK_SIZE = 32,
	CODE_FLAGS = 36,
	FRAME_VALUE_STACK = 64,
	TYPE_FLAGS = 168,
	TYPE_DICT = 264,
	TYPE_MRO = 344,
	TUPLE_ITEMS = 24,
	DICT_KEYS = 32,
	KEYS_SIZE = 8,
	KEYS_USED = 32,
	KEYS_INDEXES = 40,
	FUNCTION_HEAD = 112,
	WRAPPED = 16, /* in a bound method, a classmethod or a property, whose setter follows */
};

enum { CO_OPTIMIZED = 0x1, CO_NESTED = 0x10, TYPE_IS_METACLASS_BIT = 31 };
enum { MOST_VALUES = 32, MOST_BASES = 32, MOST_ATTRIBUTES = 1024 };

struct search {
	struct cpython_reader *reader;
	uint64_t code_addr;
	const uint8_t *code;
	uint64_t qualname;
};

/* 0 if it cannot be read. */
static uint64_t word_at(const struct search *search, uint64_t object, uint64_t offset)
{
	uint64_t word;
	return object && runtime_read_word(search->reader->memory, object + offset, &word) ? word
											   : 0;
}

static bool try_function(struct search *search, uint64_t object)
{
	struct cpython_reader *reader = search->reader;
	_Alignas(8) uint8_t head[FUNCTION_HEAD];
	if (!runtime_read(reader->memory, object, head, sizeof head) ||
	    word_in(head, reader->layout->function_code) != search->code_addr ||
	    !cpython_is_instance(reader, head, reader->python->function_type) ||
	    !cpython_is_alive(head))
		return false;
	search->qualname = word_in(head, reader->layout->function_qualname);
	return true;
}

/* A call leaves what it calls on the caller's stack of values. */
static bool search_caller(struct search *search, uint64_t caller)
{
	uint64_t code = word_at(search, caller, search->reader->layout->frame_code);
	uint64_t values = word_at(search, caller, FRAME_VALUE_STACK);
	uint32_t count = word_at(search, code, CODE_STACK_SIZE);
	for (uint64_t i = 0; i < MIN(count, MOST_VALUES); i++) {
		uint64_t value = word_at(search, values, 8 * i);
		if (try_function(search, value) ||
		    try_function(search, word_at(search, value, WRAPPED)))
			return true;
	}
	return false;
}

/* Names are interned, so their addresses can be compared. */
static uint64_t find_attribute(const struct search *search, uint64_t type, uint64_t name)
{
	uint64_t keys = word_at(search, word_at(search, type, TYPE_DICT), DICT_KEYS);
	uint64_t size = word_at(search, keys, KEYS_SIZE), used = word_at(search, keys, KEYS_USED);
	uint64_t entry = keys + KEYS_INDEXES + size * (size <= UINT8_MAX ? 1 : 2);
	for (uint64_t i = 0; i < MIN(used, MOST_ATTRIBUTES); i++, entry += 24)
		if (word_at(search, entry, 8) == name)
			return word_at(search, entry, 16);
	return 0;
}

static bool search_bases(struct search *search, uint64_t type)
{
	uint64_t bases = word_at(search, type, TYPE_MRO),
		 count = word_at(search, bases, PY_OB_SIZE);
	uint64_t name = word_in(search->code, search->reader->layout->code_name);
	for (uint64_t i = 0; i < MIN(count, MOST_BASES); i++) {
		uint64_t value =
			find_attribute(search, word_at(search, bases, TUPLE_ITEMS + 8 * i), name);
		if (try_function(search, value) ||
		    try_function(search, word_at(search, value, WRAPPED)) ||
		    try_function(search, word_at(search, value, WRAPPED + 8)))
			return true;
	}
	return false;
}

/* Constructors, operators and properties are called from C, with self or cls first. */
static bool search_first_argument(struct search *search, uint64_t frame)
{
	if (int_in(search->code, CODE_ARGUMENT_COUNT) < 1)
		return false;
	uint64_t self = word_at(search, frame, search->reader->layout->frame_locals);
	uint64_t type = word_at(search, self, PY_OB_TYPE);
	return search_bases(search, type) ||
	       (word_at(search, type, TYPE_FLAGS) >> TYPE_IS_METACLASS_BIT & 1 &&
		search_bases(search, self));
}

static bool has_locals(const struct cpython_text *text)
{
	for (size_t i = 0; i + 1 < text->size; i++)
		if (text->bytes[i] == '>' && text->bytes[i + 1] == '.')
			return true;
	return false;
}

/* functools.wraps gives a wrapper the qualified name of what it wraps. */
static bool is_own_name(const struct search *search, const struct cpython_text *qualified,
			const char *name, size_t size)
{
	const char *end = qualified->bytes + qualified->size;
	return qualified->size > size && *(end - size - 1) == '.' &&
	       !memcmp(end - size, name, size) &&
	       (!(int_in(search->code, CODE_FLAGS) & CO_NESTED) || has_locals(qualified));
}

void cpython_qualify(struct cpython_reader *reader, const struct cpython_frame *frame,
		     const uint8_t *code, struct cpython_text *name, size_t start)
{
	const struct cpython_layout *layout = reader->layout;
	struct search search = {reader, word_in(frame->bytes, layout->frame_code), code, 0};
	if (!(int_in(code, CODE_FLAGS) & CO_OPTIMIZED)) /* a module or a class's body */
		return;
	search.qualname = word_at(&search, word_in(frame->bytes, layout->frame_generator),
				  layout->generator_qualname);
	if (!search.qualname && !search_first_argument(&search, frame->address) &&
	    !search_caller(&search, word_in(frame->bytes, layout->frame_previous)))
		return;
	struct cpython_text qualified;
	qualified.size = start;
	memcpy(qualified.bytes, name->bytes, start);
	if (!cpython_append_str(reader, search.qualname, false, &qualified) ||
	    !is_own_name(&search, &qualified, name->bytes + start, name->size - start))
		return;
	name->size = qualified.size;
	memcpy(name->bytes, qualified.bytes, qualified.size);
}
