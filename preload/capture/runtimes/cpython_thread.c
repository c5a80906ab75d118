/*
 * CPython keeps each thread's state under a pthread key. Its own list of states is no use: other
 * threads change it, and a new state carries its creator's id for a while.
 */
#include "capture/runtimes/cpython_reader.h"

/* glibc's descriptor has a first block of values, and then the pointers to all blocks. */
enum {
	KEYS_IN_BLOCK = 32,
	KEY_BLOCKS = 32,
	KEY_BYTES = 16,
	KEY_VALUE = 8,
	BLOCK_BYTES = KEYS_IN_BLOCK * KEY_BYTES,
	DESCRIPTOR_BYTES = 2048,
	STATE_INTERPRETER = 16,
};

/* Only newer versions of glibc export this offset, but in all the first pointer gives it away. */
static uint32_t keys_offset(struct cpython_reader *reader, uint64_t descriptor)
{
	uint32_t known = reader->python->keys_offset;
	uint64_t word;
	for (uint32_t at = BLOCK_BYTES; !known && at < DESCRIPTOR_BYTES; at += 8)
		if (runtime_read_word(reader->memory, descriptor + at, &word) &&
		    word == descriptor + at - BLOCK_BYTES)
			reader->python->keys_offset = known = at;
	return known;
}

static uint64_t block_of(struct cpython_reader *reader, uint64_t blocks, uint64_t key)
{
	uint64_t block;
	return runtime_read_word(reader->memory, blocks + 8 * (key / KEYS_IN_BLOCK), &block) ? block
											     : 0;
}

static uint64_t state_in(struct cpython_reader *reader, uint64_t block, uint64_t key,
			 uint64_t descriptor)
{
	uint64_t state, owner, interpreter;
	struct runtime_memory *memory = reader->memory;
	bool is_state =
		block &&
		runtime_read_word(memory, block + key % KEYS_IN_BLOCK * KEY_BYTES + KEY_VALUE,
				  &state) &&
		runtime_read_word(memory, state + reader->layout->thread_id, &owner) &&
		owner == descriptor &&
		runtime_read_word(memory, state + STATE_INTERPRETER, &interpreter) && interpreter;
	return is_state ? state : 0;
}

/* Where the interpreter keeps the key's number differs between builds, so each key is tried. */
uint64_t cpython_thread_state(struct cpython_reader *reader, uint64_t descriptor)
{
	uint32_t offset = descriptor ? keys_offset(reader, descriptor) : 0;
	if (!offset)
		return 0;
	uint64_t blocks = descriptor + offset, known = reader->python->state_key, state = 0;
	if (known)
		state = state_in(reader, block_of(reader, blocks, known - 1), known - 1,
				 descriptor);
	for (uint64_t first = 0; !state && first < (uint64_t)KEY_BLOCKS * KEYS_IN_BLOCK;
	     first += KEYS_IN_BLOCK) {
		uint64_t block = block_of(reader, blocks, first);
		for (uint64_t key = first; block && !state && key < first + KEYS_IN_BLOCK; key++)
			if ((state = state_in(reader, block, key, descriptor)))
				reader->python->state_key = key + 1;
	}
	return state;
}
