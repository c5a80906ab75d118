#include "capture/runtimes/hotspot/hotspot.h"

#include <string.h>

#include "base/text.h"
#include "capture/runtimes/hotspot/code_cache.h"
#include "capture/runtimes/hotspot/walk.h"
#include "capture/runtimes/state.h"

enum { MOST_FLAGS = 10000, LONGEST_FLAG = 32, FLAG_ORIGIN_MASK = 15 };

/* The JVM's record of a flag; 0 if it has none of that name. */
static uint64_t find_flag(struct jvm_reader *reader, const char *wanted)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t flag = jvm_word(reader, vm->flags_at), count = jvm_word(reader, vm->flag_count_at);
	for (size_t i = 0; i < MIN(count, MOST_FLAGS); i++, flag += vm->flag_bytes) {
		char name[LONGEST_FLAG];
		jvm_read(reader, jvm_word(reader, flag + vm->flag_name), name, strlen(wanted) + 1);
		if (!memcmp(name, wanted, strlen(wanted) + 1))
			return flag;
	}
	return 0;
}

static bool flag_is_on(struct jvm_reader *reader, const char *name)
{
	uint64_t flag = find_flag(reader, name);
	return flag && jvm_u8(reader, jvm_word(reader, flag + reader->vm->flag_address));
}

/*
 * By default the compilers describe only the places where a thread can stop. A hot loop's time
 * would land on one line, and its inlined callees would vanish. This flag changes no code.
 */
static void ask_for_all_lines(struct jvm_reader *reader)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t flag = find_flag(reader, "DebugNonSafepoints");
	bool *value = (bool *)jvm_word(reader, flag + vm->flag_address);
	bool is_default = !(jvm_int(reader, flag + vm->flag_origin) & FLAG_ORIGIN_MASK);
	if (flag && is_default && target_can_read(reader->target, (uint64_t)value) &&
	    page_is_writable(value))
		*value = true;
}

/* Only a collection frees a class. These collectors count one as it begins, and spare what runs. */
static void find_epoch(struct jvm_reader *reader)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t count_at = jvm_word(reader, vm->java_heap_at) + vm->collection_count;
	if (!vm->collection_count || !target_can_read(reader->target, count_at) ||
	    !target_can_read(reader->target, vm->can_redefine_at) ||
	    !(flag_is_on(reader, "UseG1GC") || flag_is_on(reader, "UseSerialGC") ||
	      flag_is_on(reader, "UseParallelGC") || flag_is_on(reader, "UseZGC")))
		return;
	reader->jvm->collection_count = (const uint32_t *)count_at;
	reader->jvm->can_redefine = (const bool *)vm->can_redefine_at;
}

/* Fails while the JVM is still starting. */
static bool find_code(struct jvm_reader *reader)
{
	struct hotspot *jvm = reader->jvm;
	uint64_t queue = jvm_word(reader, jvm->vm.interpreter_at);
	jvm->interpreter = jvm_word(reader, queue + jvm->vm.queue_start);
	jvm->interpreter_size_at = queue + jvm->vm.queue_size;
	jvm->call_stub_return = jvm_word(reader, jvm->vm.call_stub_return_at);
	return jvm->interpreter && jvm_int(reader, jvm->interpreter_size_at) &&
	       jvm->call_stub_return && code_cache_find_heaps(reader);
}

/* The heaps are parts of one reservation. */
static void note_code_range(struct jvm_reader *reader)
{
	const struct code_heap *heaps = reader->jvm->heaps;
	uint64_t start = heaps->start, size = 0;
	for (size_t i = 0; i < MOST_CODE_HEAPS && heaps[i].size; i++) {
		start = MIN(start, heaps[i].start);
		size += heaps[i].size;
	}
	reader->target->runtime_code.start = start;
	reader->target->runtime_code.size = size;
}

static enum jvm_state get_to_know(struct jvm_reader *reader)
{
	struct hotspot *jvm = reader->jvm;
	enum log_runtime_status status =
		vm_structs_read(reader->target, &jvm->tables, &jvm->vm, &jvm->version);
	if (status == LOG_RUNTIME_OK && !find_code(reader))
		return JVM_UNREAD;
	if (status == LOG_RUNTIME_OK && reader->target->is_own) {
		ask_for_all_lines(reader);
		find_epoch(reader);
		note_code_range(reader);
	}
	char name[32] = "HotSpot 8 or older";
	if (jvm->version)
		FORMAT(name, "HotSpot %d", (int)jvm->version);
	runtimes_report(reader->target, LOG_LANGUAGE_JAVA, status, name);
	return status == LOG_RUNTIME_OK ? JVM_KNOWN : JVM_UNKNOWN;
}

static enum step_result step(struct target *target, struct registers *registers,
			     struct stack_memory *memory, bool interrupted, struct stack *stack)
{
	struct runtimes *runtimes = target->runtimes;
	struct hotspot *jvm = runtimes->hotspot;
	struct jvm_reader reader = {
		.target = target,
		.jvm = jvm,
		.vm = &jvm->vm,
		.functions = &runtimes->functions,
		.stack = memory,
		.reads_directly = target->is_own && !memory->fetch,
	};
	enum jvm_state state = jvm->state;
	if (state == JVM_UNREAD &&
	    atomic_compare_exchange_strong(&jvm->state, &state, JVM_BEING_READ))
		jvm->state = state = get_to_know(&reader);
	if (state == JVM_BEING_READ)
		return STEP_FAILED;
	if (state != JVM_KNOWN || !code_heap_at(jvm, registers->pc))
		return STEP_DECLINED;
	/* find_code has read that too, and it is never freed either. */
	reader.interpreter_size = reader.reads_directly
					  ? *(const int32_t *)jvm->interpreter_size_at
					  : jvm_int(&reader, jvm->interpreter_size_at);
	if (reader.reads_directly && jvm->collection_count) {
		reader.epoch = (uint64_t)*jvm->collection_count + 1;
		reader.can_redefine = *jvm->can_redefine;
	}
	return hotspot_walk(&reader, registers, interrupted, stack);
}

void hotspot_meet(struct target *target, const struct module *module)
{
	struct vm_tables tables;
	if (!vm_tables_find(target, module, &tables))
		return;
	struct runtimes *runtimes = runtimes_of(target);
	struct hotspot *jvm = runtimes && !runtimes->hotspot ? map_memory(sizeof *jvm) : NULL;
	if (!jvm)
		return;
	jvm->tables = tables;
	runtimes->hotspot = jvm;
	atomic_thread_fence(memory_order_release);
	target->step_generated = step;
}

void hotspot_free(struct hotspot *jvm)
{
	unmap_memory(jvm, sizeof *jvm);
}
