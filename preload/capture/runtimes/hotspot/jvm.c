#include "capture/runtimes/hotspot/jvm.h"

#include <string.h>

/* The map has a byte for each segment of its heap, and is committed first. */
static bool is_in_committed_code(const struct hotspot *jvm, uint64_t address)
{
	for (const struct code_heap *heap = jvm->heaps; heap < jvm->heaps + MOST_CODE_HEAPS;
	     heap++) {
		uint64_t committed = atomic_load_explicit(&heap->committed, memory_order_relaxed);
		if (address - heap->start < committed ||
		    address - heap->segment_map < committed >> heap->segment_shift)
			return true;
	}
	return false;
}

static bool check_page(struct jvm_reader *reader, uint64_t address)
{
	uint64_t *entry = checked_page_for(reader, address), last = address | (SMALL_PAGE - 1);
	if (*entry != last && !is_in_committed_code(reader->jvm, address) &&
	    !target_can_read(reader->target, address))
		return false;
	*entry = last;
	return true;
}

bool jvm_read_slowly(struct jvm_reader *reader, uint64_t address, void *buffer, size_t size)
{
	bool is_read = size && size <= SMALL_PAGE && address >= SMALL_PAGE;
	if (is_read && reader->reads_directly) {
		is_read = check_page(reader, address) && check_page(reader, address + size - 1);
		if (is_read)
			memcpy(buffer, (const void *)address, size);
	} else if (is_read) {
		const struct stack_memory *stack = reader->stack;
		is_read = stack->fetch ? stack->fetch(stack->source, address, buffer, size)
				       : target_read(reader->target, address, buffer, size);
	}
	if (!is_read)
		memset(buffer, 0, size);
	return is_read;
}

void jvm_text(struct jvm_reader *reader, uint64_t address, char *text, size_t size)
{
	size_t length = 0;
	while (length + 1 < size && (text[length] = (char)jvm_u8(reader, address + length)))
		length++;
	text[length] = 0;
}

uint32_t jvm_packed_number(struct jvm_reader *reader, uint64_t *address)
{
	enum { FIRST_CONTINUING_BYTE = 192, MOST_BYTES = 5, BITS_PER_BYTE = 6 };
	/* Since JDK 20 the code has no zero byte. */
	uint32_t excluded = reader->jvm->version >= 20, number = 0;
	for (int i = 0; i < MOST_BYTES; i++) {
		uint32_t byte = jvm_u8(reader, (*address)++);
		number += (byte - excluded) << BITS_PER_BYTE * i;
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return number;
}
