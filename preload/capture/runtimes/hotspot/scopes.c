#include "capture/runtimes/hotspot/scopes.h"

#include "base/text.h"
#include "capture/runtimes/hotspot/methods.h"
#include "capture/runtimes/state.h"

enum { MOST_INLINED = 256 };

/* A scope is named by its offset in the nmethod's stream of them, where 0 is none. */
struct scope {
	uint32_t function, line;
	uint32_t caller;
	bool is_exact;
};

struct debug_info {
	uint64_t pcs, pcs_end, scopes, methods, methods_end;
};

static struct debug_info locate(struct jvm_reader *reader, const struct blob *nmethod)
{
	const struct vm_structs *vm = reader->vm;
	uint32_t version = reader->jvm->version;
	uint64_t start = nmethod->start;
	uint64_t base =
		version >= 23 ? jvm_word(reader, start + vm->nmethod_immutable_data) : start;
	struct debug_info info = {
		.pcs = base + jvm_int(reader, start + vm->nmethod_pcs),
		.scopes = blob_address(reader, start + vm->nmethod_scopes, base),
		.methods_end = nmethod->end,
	};
	info.pcs_end = version >= 23 ? info.scopes
				     : start + jvm_int(reader, start + vm->nmethod_dependencies);
	if (version >= 25) {
		uint64_t data = jvm_word(reader, start + vm->blob_mutable_data);
		info.methods = data + jvm_int(reader, start + vm->blob_relocation_size);
		info.methods_end = data + jvm_int(reader, start + vm->blob_mutable_size);
	} else if (version >= 23) {
		info.methods = start + jvm_int(reader, start + vm->blob_data) +
			       jvm_u16(reader, start + vm->nmethod_metadata);
	} else {
		info.methods = start + jvm_int(reader, start + vm->nmethod_metadata);
	}
	return info;
}

static bool describe(struct jvm_reader *reader, uint64_t address, int32_t bci, struct scope *scope)
{
	struct method method;
	if (!method_read(reader, address, &method))
		return false;
	scope->line = bci == INT32_MAX ? 0 : method_line(reader, &method, bci);
	scope->function = method_function(reader, &method);
	return scope->function;
}

static bool decode(struct jvm_reader *reader, const struct blob *nmethod, uint32_t offset,
		   struct scope *scope)
{
	struct debug_info info = locate(reader, nmethod);
	uint64_t at = info.scopes + offset;
	scope->caller = jvm_packed_number(reader, &at);
	uint64_t number = jvm_packed_number(reader, &at), slot = info.methods + 8 * (number - 1);
	int32_t bci = (int32_t)(jvm_packed_number(reader, &at) - 1);
	return number && slot < info.methods_end && scope->caller <= INT32_MAX &&
	       describe(reader, jvm_word(reader, slot), bci, scope);
}

/* Each descriptor stands for the instructions that end at its pc. Returns its scope. */
static uint32_t search_pcs(struct jvm_reader *reader, const struct blob *nmethod, uint64_t pc,
			   bool *is_exact)
{
	const struct vm_structs *vm = reader->vm;
	struct debug_info info = locate(reader, nmethod);
	int64_t offset = (int64_t)(pc - nmethod->code);
	uint64_t count = (info.pcs_end - info.pcs) / vm->pc_desc_bytes, low = 0, high = count;
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (jvm_int(reader, info.pcs + middle * vm->pc_desc_bytes + vm->pc_desc_pc) <
		    offset)
			low = middle + 1;
		else
			high = middle;
	}
	uint64_t found = info.pcs + low * vm->pc_desc_bytes;
	/* A native method's wrapper has no descriptors. */
	*is_exact = !count || (low < count && jvm_int(reader, found + vm->pc_desc_pc) == offset);
	return low < count ? jvm_int(reader, found + vm->pc_desc_scope) : 0;
}

static uint64_t check_of(uint64_t function, uint64_t rest)
{
	return hash_mix(function * 0x9e3779b97f4a7c15, rest);
}

static bool recall(struct jvm_reader *reader, uint64_t key, struct scope *scope)
{
	struct cached_scope *entry = &reader->jvm->scopes[key % SCOPE_CACHE_ENTRIES];
	uint64_t function = entry->function, rest = entry->line_and_caller;
	if (entry->check != (check_of(function, rest) ^ key))
		return false;
	*scope = (struct scope){function, rest >> 32, rest & INT32_MAX, rest >> 31 & 1};
	return functions_is_fresh(reader->functions, function);
}

static void remember(struct jvm_reader *reader, uint64_t key, const struct scope *scope)
{
	struct cached_scope *entry = &reader->jvm->scopes[key % SCOPE_CACHE_ENTRIES];
	uint64_t rest =
		(uint64_t)scope->line << 32 | (uint64_t)scope->is_exact << 31 | scope->caller;
	atomic_store_explicit(&entry->function, scope->function, memory_order_relaxed);
	atomic_store_explicit(&entry->line_and_caller, rest, memory_order_relaxed);
	atomic_store_explicit(&entry->check, check_of(scope->function, rest) ^ key,
			      memory_order_relaxed);
}

/* Its place is reused, but no two compilations have the same id. */
static uint64_t identity_of(struct jvm_reader *reader, const struct blob *nmethod)
{
	uint64_t id = jvm_int(reader, nmethod->start + reader->vm->nmethod_id);
	return hash_mix(hash_pair(nmethod->start, id), nmethod->method);
}

enum scope_match scopes_push(struct jvm_reader *reader, const struct blob *nmethod, uint64_t pc,
			     struct stack *stack, uint64_t sp)
{
	uint64_t identity = identity_of(reader, nmethod), key = hash_mix(identity, pc);
	struct scope scope = {0};
	if (!recall(reader, key, &scope)) {
		uint32_t offset = search_pcs(reader, nmethod, pc, &scope.is_exact);
		scope.caller = 0;
		if (offset ? !decode(reader, nmethod, offset, &scope)
			   : !describe(reader, nmethod->method, INT32_MAX, &scope))
			return SCOPES_FAILED;
		remember(reader, key, &scope);
	}
	enum scope_match match = scope.is_exact ? SCOPES_EXACT : SCOPES_NEAR;
	for (int i = 0; i < MOST_INLINED; i++) {
		if (!stack_push(stack, function_frame(scope.function, scope.line), sp))
			break;
		uint32_t offset = scope.caller;
		if (!offset)
			return match;
		if (recall(reader, key = hash_mix(identity, offset), &scope))
			continue;
		if (!decode(reader, nmethod, offset, &scope))
			break;
		remember(reader, key, &scope);
	}
	return SCOPES_FAILED;
}

bool scopes_push_entry(struct jvm_reader *reader, const struct blob *nmethod, struct stack *stack,
		       uint64_t sp)
{
	uint64_t key = identity_of(reader, nmethod);
	struct scope scope = {0};
	if (!recall(reader, key, &scope)) {
		if (!describe(reader, nmethod->method, 0, &scope))
			return false;
		remember(reader, key, &scope);
	}
	return stack_push(stack, function_frame(scope.function, scope.line), sp);
}

/* A method keeps its number in its class when that is redefined. */
static bool name_method(struct jvm_reader *reader, const struct method *method, struct scope *scope)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t key = hash_pair(reader->epoch, jvm_word(reader, method->pool + vm->pool_class));
	key = hash_mix(key, jvm_u16(reader, method->body + vm->body_number));
	if (reader->epoch && recall(reader, key, scope))
		return true;
	scope->function = method_function(reader, method);
	if (reader->epoch && scope->function)
		remember(reader, key, scope);
	return scope->function;
}

static bool describe_interpreted(struct jvm_reader *reader, const struct interpreted_frame *frame,
				 struct scope *scope)
{
	struct method method;
	if (!method_read(reader, frame->method, &method) ||
	    frame->pool_cache != jvm_word(reader, method.pool + reader->vm->pool_cache) ||
	    !name_method(reader, &method, scope))
		return false;
	uint64_t bci = frame->newer_bytecode_at - method.code;
	if (bci >= method.code_size)
		bci = frame->bytecode_at - method.code;
	scope->line = bci < method.code_size ? method_line(reader, &method, (int32_t)bci) : 0;
	return true;
}

bool scopes_push_interpreted(struct jvm_reader *reader, const struct interpreted_frame *frame,
			     struct stack *stack, uint64_t sp)
{
	const bool is_cacheable = reader->epoch && !reader->can_redefine;
	uint64_t key = hash_pair(frame->method, frame->pool_cache);
	key = hash_mix(hash_mix(key, frame->bytecode_at), frame->newer_bytecode_at);
	key = hash_mix(key, reader->epoch);
	struct scope scope = {0};
	if (!is_cacheable || !recall(reader, key, &scope)) {
		if (!describe_interpreted(reader, frame, &scope))
			return false;
		if (is_cacheable)
			remember(reader, key, &scope);
	}
	return stack_push(stack, function_frame(scope.function, scope.line), sp);
}

uint64_t scopes_original_pc(struct jvm_reader *reader, const struct blob *nmethod, uint64_t pc,
			    uint64_t sp)
{
	const struct vm_structs *vm = reader->vm;
	uint64_t start = nmethod->start;
	if (pc != blob_address(reader, start + vm->nmethod_deopt, start) &&
	    pc != blob_address(reader, start + vm->nmethod_handle_deopt, start))
		return pc;
	return stack_slot(reader, sp + jvm_int(reader, start + vm->nmethod_original_pc), 0);
}
