#include "capture/unwind/code_reader.h"

#include <string.h>

#include "base/util.h"

/* What is derived from generated code cannot be cached, since that code may change. */
enum { MOST_MODULE_INSTRUCTIONS = 16 << 10, MOST_GENERATED_INSTRUCTIONS = 1 << 10 };

enum { INT3 = 0xcc };

bool code_read(struct stack_memory *memory, const struct module *module, uint64_t runtime_addr,
	       void *buffer, size_t size)
{
	const uint8_t *bytes = module ? module_bytes(module, runtime_addr, size) : NULL;
	if (!bytes && memory->fetch)
		return memory->fetch(memory->source, runtime_addr, buffer, size);
	/* psym has no other way to see it, and comes only milliseconds later. */
	if (!bytes && !memory->target->is_own)
		return target_read(memory->target, runtime_addr, buffer, size);
	/* By the time that a copy is unwound, generated code may be gone. */
	if (!bytes && (memory->is_copy || !stack_memory_can_read(memory, runtime_addr) ||
		       !stack_memory_can_read(memory, runtime_addr + size - 1)))
		return false;
	memcpy(buffer, bytes ?: (const void *)runtime_addr, size);
	return true;
}

/* The last instructions of a mapping are followed by traps. */
static bool copy_code(struct code_reader *reader, uint64_t runtime_addr, size_t size)
{
	size = MIN(size, sizeof reader->copy);
	memset(reader->copy + size, INT3, sizeof reader->copy - size);
	reader->start = runtime_addr;
	reader->bytes = reader->copy;
	reader->size = code_read(reader->memory, reader->module, runtime_addr, reader->copy, size)
			       ? MAX(size, X86_READ_BYTES)
			       : 0;
	return reader->size;
}

static bool move_to(struct code_reader *reader, uint64_t runtime_addr)
{
	const struct module *module = reader->module;
	if (!module)
		return copy_code(reader, runtime_addr, sizeof reader->copy) ||
		       copy_code(reader, runtime_addr, SMALL_PAGE - runtime_addr % SMALL_PAGE);
	const struct module_load *load = module_load_at(module, runtime_addr);
	if (!load || !(load->flags & PF_X) || !module_bytes(module, runtime_addr, 1))
		return false;
	reader->start = module->bias + load->elf_addr;
	reader->size = load->byte_count;
	reader->bytes = load->bytes;
	uint64_t left = reader->start + reader->size - runtime_addr;
	return left >= X86_READ_BYTES || copy_code(reader, runtime_addr, left);
}

static const uint8_t *read_instruction(void *context, uint64_t runtime_addr)
{
	struct code_reader *reader = context;
	uint64_t within = runtime_addr - reader->start;
	if ((within >= reader->size || reader->size - within < X86_READ_BYTES) &&
	    !move_to(reader, runtime_addr))
		return NULL;
	return reader->bytes + (runtime_addr - reader->start);
}

const struct code_source *code_reader_start(struct code_reader *reader, struct stack_memory *memory,
					    const struct module *module)
{
	reader->source = (struct code_source){
		read_instruction, reader,
		module ? MOST_MODULE_INSTRUCTIONS : MOST_GENERATED_INSTRUCTIONS, module};
	reader->memory = memory;
	reader->module = module;
	reader->start = reader->size = 0;
	return &reader->source;
}
