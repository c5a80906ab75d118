#include "capture/runtimes/hotspot/code_cache.h"

enum { FREE_SEGMENT = 0xff, LARGEST_SEGMENT_SHIFT = 16, MOST_HOPS = 1 << 14 };

bool code_cache_find_heaps(struct jvm_reader *reader)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t array = jvm_word(reader, vm->heaps_at);
	uint64_t count = jvm_int(reader, array + vm->array_length);
	if (!count || count > MOST_CODE_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t heap = jvm_word(reader, jvm_word(reader, array + vm->array_data) + 8 * i);
		uint64_t space = heap + vm->heap_memory;
		uint64_t start = jvm_word(reader, space + vm->space_low);
		uint32_t shift = jvm_int(reader, heap + vm->heap_segment_shift);
		if (!start || shift > LARGEST_SEGMENT_SHIFT)
			return false;
		reader->jvm->heaps[i] = (struct code_heap){
			.start = start,
			.size = jvm_word(reader, space + vm->space_limit) - start,
			.high_at = space + vm->space_high,
			.segment_map =
				jvm_word(reader, heap + vm->heap_segment_map + vm->space_low),
			.segment_shift = shift,
		};
	}
	return true;
}

static bool is_committed(struct jvm_reader *reader, struct code_heap *heap, uint64_t offset)
{
	const struct vm_structs *vm = reader->vm;
	if (offset < atomic_load_explicit(&heap->committed, memory_order_relaxed))
		return true;
	/* A heap grows before its map does. */
	uint64_t map_high_at = heap->high_at - vm->heap_memory + vm->heap_segment_map;
	uint64_t mapped = (jvm_word(reader, map_high_at) - heap->segment_map)
			  << heap->segment_shift;
	uint64_t committed = jvm_word(reader, heap->high_at) - heap->start;
	committed = MIN(committed, mapped);
	if (committed > heap->size || offset >= committed)
		return false;
	atomic_store_explicit(&heap->committed, committed, memory_order_relaxed);
	return true;
}

/* Each segment's byte says how far to go back, and the first of a block has 0. */
static uint64_t find_block(struct jvm_reader *reader, uint64_t pc)
{
	struct code_heap *heap = code_heap_at(reader->jvm, pc);
	if (!heap || !is_committed(reader, heap, pc - heap->start))
		return 0;
	uint64_t segment = (pc - heap->start) >> heap->segment_shift;
	for (int i = 0; i < MOST_HOPS; i++) {
		uint8_t back = jvm_u8(reader, heap->segment_map + segment);
		if (!back)
			return heap->start + (segment << heap->segment_shift);
		if (back == FREE_SEGMENT || back > segment)
			break;
		segment -= back;
	}
	return 0;
}

uint64_t blob_address(struct jvm_reader *reader, uint64_t field, uint64_t base)
{
	return reader->jvm->version >= 23 ? base + jvm_int(reader, field) : jvm_word(reader, field);
}

bool code_cache_find(struct jvm_reader *reader, uint64_t pc, struct blob *blob)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t block = find_block(reader, pc), start = block + vm->block_bytes;
	if (!block || !jvm_u8(reader, block + vm->block_is_used))
		return false;
	/* Two of these have shrunk from 32 bits to 16, and their values fit in either. */
	int16_t prologue_bytes = (int16_t)jvm_u16(reader, start + vm->blob_frame_complete);
	bool is_nmethod = jvm_u16(reader, start + vm->blob_header_size) == vm->nmethod_bytes;
	int32_t frame_words = jvm_int(reader, start + vm->blob_frame_words);
	uint64_t code = blob_address(reader, start + vm->blob_code, start);
	*blob = (struct blob){
		.start = start,
		.end = start + jvm_int(reader, start + vm->blob_size),
		.code = code,
		.frame_bytes = frame_words > 0 ? 8 * (uint64_t)frame_words : 0,
		.prologue_end = prologue_bytes >= 0 ? code + prologue_bytes : 0,
		.method = is_nmethod ? jvm_word(reader, start + vm->nmethod_method) : 0,
	};
	return start < code && code <= pc && pc < blob->end && is_nmethod == !!blob->method;
}
