/* Names a frame by its code object. Freed code's address is soon reused, so no key is that alone.
 */
#include <string.h>

#include "base/text.h"
#include "capture/runtimes/cpython_reader.h"

#define PREFIX "py::"

enum { OWNED_BY_GENERATOR = 1, INSTRUCTION_BYTES = 2 };

static uint64_t hash_text(uint64_t hash, struct cpython_text *text)
{
	__builtin_memset(text->bytes + text->size, 0, 8);
	for (size_t at = 0; at <= text->size; at += 8)
		hash = hash_mix(hash, word_in((const uint8_t *)text->bytes, at));
	return hash;
}

/* Different classes' generated methods share a name, a line and a file such as "<string>". */
static bool is_generated(const struct cpython_text *file)
{
	return file->bytes[0] == '<' && !text_after(file->bytes, "<frozen ");
}

static uint32_t function_of(struct cpython_reader *reader, const struct cpython_frame *frame,
			    const uint8_t *code)
{
	const struct cpython_layout *layout = reader->layout;
	uint32_t first_line = MAX(int_in(code, layout->code_first_line), 0);
	struct cpython_text name, file;
	name.size = strlen(PREFIX);
	file.size = 0;
	memcpy(name.bytes, PREFIX, name.size);
	if (!cpython_append_str(reader, word_in(code, layout->code_name), false, &name) ||
	    !cpython_append_str(reader, word_in(code, layout->code_file), true, &file))
		return 0;
	uint64_t key = hash_text(hash_pair(LOG_LANGUAGE_PYTHON, first_line), &file);
	bool is_qualified = !layout->function_qualname;
	if (!is_qualified && is_generated(&file)) {
		cpython_qualify(reader, frame, code, &name, strlen(PREFIX));
		is_qualified = true;
	}
	key = hash_text(is_qualified ? key
				     : hash_mix(key, word_in(frame->bytes, layout->frame_code)),
			&name);
	uint32_t id = functions_find(reader->functions, key);
	if (id)
		return id;
	if (!is_qualified)
		cpython_qualify(reader, frame, code, &name, strlen(PREFIX));
	return functions_add(reader->functions, key,
			     &(struct function_name){LOG_LANGUAGE_PYTHON, first_line, name.bytes,
						     file.bytes, name.size, file.size});
}

static uint64_t read_name_and_line(struct cpython_reader *reader, const struct cpython_frame *frame,
				   const uint8_t *code, int64_t offset)
{
	const struct cpython_layout *layout = reader->layout;
	uint32_t line, id = 0;
	if (cpython_find_line(reader, word_in(code, layout->code_lines),
			      int_in(code, layout->code_first_line), offset, &line))
		id = function_of(reader, frame, code);
	return id ? function_frame(id, line) : 0;
}

/* co_version numbers the code objects of one interpreter. The rest tells interpreters apart. */
static uint64_t find_name_and_line(struct cpython_reader *reader, const struct cpython_frame *frame,
				   const uint8_t *code, int64_t offset)
{
	const struct cpython_layout *layout = reader->layout;
	uint64_t version = layout->code_version ? (uint32_t)int_in(code, layout->code_version) : 0;
	if (!version)
		return read_name_and_line(reader, frame, code, offset);
	uint64_t key = hash_pair(version, word_in(frame->bytes, layout->frame_instruction));
	key = hash_mix(hash_mix(key, word_in(code, layout->code_name)),
		       word_in(code, layout->code_file));
	key = hash_mix(hash_mix(key, word_in(code, layout->code_lines)),
		       int_in(code, layout->code_first_line));
	struct cpython_cached_frame *cached =
		&reader->python->cached_frames[key % PY_CACHED_FRAMES];
	uint64_t named = atomic_load_explicit(&cached->frame, memory_order_acquire);
	if ((atomic_load_explicit(&cached->check, memory_order_relaxed) ^ named) == key &&
	    functions_is_fresh(reader->functions, payload_function(frame_payload(named))))
		return named;
	named = read_name_and_line(reader, frame, code, offset);
	atomic_store_explicit(&cached->check, key ^ named, memory_order_relaxed);
	atomic_store_explicit(&cached->frame, named, memory_order_release);
	return named;
}

static bool name_anew(struct cpython_reader *reader, const struct cpython_frame *frame,
		      uint64_t code_addr, uint64_t instruction, uint64_t *named)
{
	const struct cpython_layout *layout = reader->layout;
	_Alignas(8) uint8_t code[PY_MOST_CODE_HEAD] = {0};
	if (code_addr & 7 || !runtime_read(reader->memory, code_addr, code, layout->code_size) ||
	    !cpython_is_instance(reader, code, reader->python->code_type) ||
	    !cpython_is_alive(code))
		return false;
	int64_t offset =
		(int64_t)(int32_t)instruction * (layout->minor == 9 ? 1 : INSTRUCTION_BYTES);
	if (layout->minor >= 11) {
		offset = instruction - (code_addr + layout->code_size);
		if (offset & 1 || offset < -INSTRUCTION_BYTES ||
		    offset / INSTRUCTION_BYTES >= (int64_t)word_in(code, PY_OB_SIZE))
			return false;
		*named = 0;
		if (frame->bytes[layout->frame_owner] != OWNED_BY_GENERATOR &&
		    offset / INSTRUCTION_BYTES < int_in(code, layout->code_first_traceable))
			return true;
	}
	return (*named = find_name_and_line(reader, frame, code, offset));
}

bool cpython_name_frame(struct cpython_reader *reader, const struct cpython_frame *frame,
			uint64_t *named)
{
	/* From 3.14 on, the lowest bit says whether the reference is counted. */
	uint64_t code = word_in(frame->bytes, reader->layout->frame_code) & -2;
	uint64_t instruction = word_in(frame->bytes, reader->layout->frame_instruction);
	struct cpython_recent_frame *recent =
		&reader->recent[(code >> 4 ^ instruction >> 1) % PY_RECENT_FRAMES];
	*named = recent->frame;
	if (*named && recent->code == code && recent->instruction == instruction)
		return true;
	if (!name_anew(reader, frame, code, instruction, named))
		return false;
	*recent = (struct cpython_recent_frame){code, instruction, *named};
	return true;
}
