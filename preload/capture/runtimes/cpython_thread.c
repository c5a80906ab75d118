/*
 * CPython keeps each thread's state under a pthread key. Its own list of states is no use: other
 * threads change it, and a new state carries its creator's id for a while.
 */
#include "capture/runtimes/cpython_reader.h"

/* A thread's descriptor has an array of pointers to blocks, which hold the keys' values. */
struct key_layout {
	uint32_t blocks, keys_in_block, key_bytes, value_offset;
};

static const struct key_layout glibc_keys = {32, 32, 16, 8}, musl_keys = {1, 128, 8, 0};

enum {
	GLIBC_BLOCK_BYTES = 512,
	GLIBC_DESCRIPTOR_BYTES = 2048,
	MUSL_DESCRIPTOR_BYTES = 256,
	MOST_HELD_MUTEXES = 16,
	STATE_INTERPRETER = 16,
};

static bool heads_circular_list(struct runtime_memory *memory, uint64_t head)
{
	uint64_t link = head;
	for (int i = 0; i <= MOST_HELD_MUTEXES && runtime_read_word(memory, link, &link); i++)
		if (link == head)
			return true;
	return false;
}

/*
 * musl's descriptor begins with a pointer to itself, and the one block's pointer comes just before
 * the list of held mutexes. glibc's either begins otherwise or has no list this early.
 */
static uint32_t find_musl_keys(struct runtime_memory *memory, uint64_t descriptor)
{
	uint64_t self;
	if (!runtime_read_word(memory, descriptor, &self) || self != descriptor)
		return 0;
	for (uint32_t at = 8; at < MUSL_DESCRIPTOR_BYTES; at += 8)
		if (heads_circular_list(memory, descriptor + at + 8))
			return at;
	return 0;
}

/* glibc's has the first block just before the array, so the first pointer gives it away. */
static uint32_t find_glibc_keys(struct runtime_memory *memory, uint64_t descriptor)
{
	uint64_t word;
	for (uint32_t at = GLIBC_BLOCK_BYTES; at < GLIBC_DESCRIPTOR_BYTES; at += 8)
		if (runtime_read_word(memory, descriptor + at, &word) &&
		    word == descriptor + at - GLIBC_BLOCK_BYTES)
			return at;
	return 0;
}

/* It differs between versions of each libc, and only newer ones of glibc export it. */
static uint32_t keys_offset(struct cpython_reader *reader, uint64_t descriptor)
{
	uint32_t offset = reader->python->keys_offset;
	if (!offset && ((offset = find_musl_keys(reader->memory, descriptor)) ||
			(offset = find_glibc_keys(reader->memory, descriptor))))
		reader->python->keys_offset = offset;
	return offset;
}

/* The keys of one thread. */
struct keys {
	const struct key_layout *layout;
	uint64_t descriptor, blocks;
};

static uint64_t block_of(struct cpython_reader *reader, const struct keys *keys, uint64_t key)
{
	uint64_t block, pointer = keys->blocks + 8 * (key / keys->layout->keys_in_block);
	return runtime_read_word(reader->memory, pointer, &block) ? block : 0;
}

static uint64_t state_in(struct cpython_reader *reader, const struct keys *keys, uint64_t block,
			 uint64_t key)
{
	const struct key_layout *layout = keys->layout;
	uint64_t value = block + key % layout->keys_in_block * layout->key_bytes;
	uint64_t state, owner, interpreter;
	struct runtime_memory *memory = reader->memory;
	bool is_state = block && runtime_read_word(memory, value + layout->value_offset, &state) &&
			runtime_read_word(memory, state + reader->layout->thread_id, &owner) &&
			owner == keys->descriptor &&
			runtime_read_word(memory, state + STATE_INTERPRETER, &interpreter) &&
			interpreter;
	return is_state ? state : 0;
}

/* Where the interpreter keeps the key's number differs between builds, so each key is tried. */
uint64_t cpython_thread_state(struct cpython_reader *reader, uint64_t descriptor)
{
	uint32_t offset = descriptor ? keys_offset(reader, descriptor) : 0;
	if (!offset)
		return 0;
	struct keys keys = {offset < MUSL_DESCRIPTOR_BYTES ? &musl_keys : &glibc_keys, descriptor,
			    descriptor + offset};
	uint64_t known = reader->python->state_key, in_block = keys.layout->keys_in_block,
		 state = 0;
	if (known)
		state = state_in(reader, &keys, block_of(reader, &keys, known - 1), known - 1);
	for (uint64_t first = 0; !state && first < keys.layout->blocks * in_block;
	     first += in_block) {
		uint64_t block = block_of(reader, &keys, first);
		for (uint64_t key = first; block && !state && key < first + in_block; key++)
			if ((state = state_in(reader, &keys, block, key)))
				reader->python->state_key = key + 1;
	}
	return state;
}
