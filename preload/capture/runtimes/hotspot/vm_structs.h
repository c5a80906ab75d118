/* Where HotSpot keeps things, from the tables that it exports for its debugger. */
#pragma once
#include "capture/target.h"

enum { OLDEST_HOTSPOT = 11, NEWEST_HOTSPOT = 25 };

/* NAME_at is a variable's address, NAME_bytes a type's size, and any other a field's offset. */
struct vm_structs {
	uint64_t version_at, patch_level_at, call_stub_return_at;
	uint64_t flags_at, flag_count_at, flag_bytes, flag_name, flag_address, flag_origin;
	uint64_t interpreter_at, queue_start, queue_size;
	uint64_t java_heap_at, collection_count, can_redefine_at; /* these may be missing */

	uint64_t heaps_at, array_data, array_length;
	uint64_t heap_memory, heap_segment_map, heap_segment_shift;
	uint64_t space_low, space_high, space_limit, block_bytes, block_is_used;

	uint64_t blob_name, blob_size, blob_header_size, blob_frame_words, blob_frame_complete;
	uint64_t blob_code, blob_data, blob_mutable_data, blob_mutable_size, blob_relocation_size;
	uint64_t nmethod_bytes, nmethod_id, nmethod_method;
	uint64_t nmethod_deopt, nmethod_handle_deopt, nmethod_original_pc;
	uint64_t nmethod_immutable_data, nmethod_metadata, nmethod_scopes, nmethod_pcs;
	uint64_t nmethod_dependencies, pc_desc_bytes, pc_desc_pc, pc_desc_scope;

	/* A body is a ConstMethod, and a pool a ConstantPool. */
	uint64_t method_body, body_bytes, body_words, body_pool, body_flags, body_code_size;
	uint64_t body_name, body_signature, body_number;
	uint64_t pool_bytes, pool_length, pool_cache, pool_class;
	uint64_t pool_source_file, class_source_file; /* one of them is 0 */
	uint64_t class_name, symbol_length, symbol_text;
};

/* The addresses of HotSpot's exported variables that lead to the tables. */
struct vm_tables {
	struct vm_table {
		uint64_t entries, stride, type, field, offset, address;
	} fields, types;
};

/* Fails if the module is no HotSpot. */
bool vm_tables_find(struct target *target, const struct module *module, struct vm_tables *tables);

/* For a JVM that has begun to generate code. *version is the JDK's, or 0 before JDK 9. */
enum log_runtime_status vm_structs_read(struct target *target, const struct vm_tables *tables,
					struct vm_structs *structs, uint32_t *version);
