#include "capture/runtimes/hotspot/methods.h"

#include "base/text.h"
#include "capture/runtimes/hotspot/spelling.h"

enum { HAS_LINE_TABLE = 1, LONG_LINE_ENTRY = 0xff, LARGEST_BODY = 1 << 20 };

enum { CLASS, NAME, SIGNATURE, SOURCE, SYMBOLS };

struct symbol {
	uint64_t text;
	size_t size;
};

bool method_read(struct jvm_reader *reader, uint64_t address, struct method *method)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t body = address % 8 ? 0 : jvm_word(reader, address + vm->method_body);
	if (!body || body % 8)
		return false;
	*method = (struct method){
		.body = body,
		.pool = jvm_word(reader, body + vm->body_pool),
		.code = body + vm->body_bytes,
		.code_size = jvm_u16(reader, body + vm->body_code_size),
	};
	return method->pool && method->pool % 8 == 0;
}

static struct symbol symbol_at(struct jvm_reader *reader, uint64_t pointer_at)
{
	/* The lowest bit of a pool's entry may be a mark. */
	uint64_t address = jvm_word(reader, pointer_at) & -2;
	size_t size = address ? jvm_u16(reader, address + reader->vm->symbol_length) : 0;
	return (struct symbol){address + reader->vm->symbol_text, MIN(size, FUNCTION_MAX_TEXT)};
}

static struct symbol pool_symbol(struct jvm_reader *reader, uint64_t pool, uint64_t index_at)
{
	const struct vm_structs *vm = reader->vm;
	uint16_t index = jvm_u16(reader, index_at);
	if (!index || index >= jvm_int(reader, pool + vm->pool_length))
		return (struct symbol){0};
	return symbol_at(reader, pool + vm->pool_bytes + 8 * (uint64_t)index);
}

static uint64_t hash_symbol(struct jvm_reader *reader, uint64_t hash, struct symbol symbol)
{
	uint64_t rest = symbol.size << 56;
	size_t done = 0;
	for (; done + 8 <= symbol.size; done += 8)
		hash = hash_mix(hash, jvm_word(reader, symbol.text + done));
	for (; done < symbol.size; done++)
		rest ^= (uint64_t)jvm_u8(reader, symbol.text + done) << 8 * (done % 8);
	return hash_mix(hash, rest);
}

__attribute__((noinline)) static uint32_t add_function(struct jvm_reader *reader, uint64_t key,
						       const struct symbol symbols[SYMBOLS])
{
	char parts[SYMBOLS][FUNCTION_MAX_TEXT + 1];
	for (size_t i = 0; i < SYMBOLS; i++) {
		if (symbols[i].size &&
		    !jvm_read(reader, symbols[i].text, parts[i], symbols[i].size))
			return 0;
		parts[i][symbols[i].size] = 0;
	}
	struct spelling name, file;
	if (!spell_method(&name, parts[CLASS], parts[NAME], parts[SIGNATURE]))
		return 0;
	spell_source_path(&file, parts[CLASS], parts[SOURCE]);
	return functions_add(reader->functions, key,
			     &(struct function_name){.language = LOG_LANGUAGE_JAVA,
						     .name = name.text,
						     .name_size = name.size,
						     .file = file.text,
						     .file_size = file.size});
}

uint32_t method_function(struct jvm_reader *reader, const struct method *method)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t pool = method->pool, holder = jvm_word(reader, pool + vm->pool_class);
	const struct symbol symbols[SYMBOLS] = {
		[CLASS] = symbol_at(reader, holder + vm->class_name),
		[NAME] = pool_symbol(reader, pool, method->body + vm->body_name),
		[SIGNATURE] = pool_symbol(reader, pool, method->body + vm->body_signature),
		[SOURCE] = pool_symbol(reader, pool,
				       vm->pool_source_file ? pool + vm->pool_source_file
							    : holder + vm->class_source_file),
	};
	uint64_t key = LOG_LANGUAGE_JAVA;
	for (size_t i = 0; i < SYMBOLS; i++)
		key = hash_symbol(reader, key, symbols[i]);
	return functions_find(reader->functions, key) ?: add_function(reader, key, symbols);
}

static int32_t signed_number(struct jvm_reader *reader, uint64_t *address)
{
	uint32_t number = jvm_packed_number(reader, address);
	return (int32_t)(number >> 1 ^ -(number & 1));
}

/* The table follows the bytecode. Its entries are differences from the one before, in any order. */
uint32_t method_line(struct jvm_reader *reader, const struct method *method, int32_t bci)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t size = 8 * (uint64_t)jvm_int(reader, method->body + vm->body_words);
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;
	bci = MAX(bci, 0); /* -1 is the entry */
	if (!(jvm_u16(reader, method->body + vm->body_flags) & HAS_LINE_TABLE) ||
	    (uint64_t)bci >= method->code_size || size > LARGEST_BODY)
		return 0;
	for (uint64_t at = method->code + method->code_size; at < method->body + size;) {
		uint8_t entry = jvm_u8(reader, at++);
		if (!entry)
			break;
		start += entry == LONG_LINE_ENTRY ? signed_number(reader, &at) : entry >> 3;
		line += entry == LONG_LINE_ENTRY ? signed_number(reader, &at) : entry & 7;
		if (start == (uint32_t)bci)
			return line;
		if (start < (uint32_t)bci && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return best_line;
}
