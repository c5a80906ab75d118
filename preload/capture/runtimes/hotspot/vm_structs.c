#include "capture/runtimes/hotspot/vm_structs.h"

#include <string.h>

#include "base/sys.h"
#include "capture/runtimes/exports.h"

enum { NAME_BYTES = 32, MOST_ENTRIES = 10000 };

#define AT(member) (offsetof(struct vm_structs, member) / sizeof(uint64_t))

/* It holds no pointers, which every process would have to relocate. */
static const struct wanted {
	uint8_t index;
	uint8_t since, until; /* the versions that must have it */
	char type[NAME_BYTES], field[NAME_BYTES];
} wanted[] = {
	{AT(version_at), 11, 25, "Abstract_VM_Version", "_vm_major_version"},
	{AT(patch_level_at), 11, 25, "Abstract_VM_Version", "_vm_security_version"},
	{AT(flags_at), 11, 25, "JVMFlag", "flags"},
	{AT(flag_count_at), 11, 25, "JVMFlag", "numFlags"},
	{AT(flag_bytes), 11, 25, "JVMFlag", ""},
	{AT(flag_name), 11, 25, "JVMFlag", "_name"},
	{AT(flag_address), 11, 25, "JVMFlag", "_addr"},
	{AT(flag_origin), 11, 25, "JVMFlag", "_flags"},
	{AT(call_stub_return_at), 11, 25, "StubRoutines", "_call_stub_return_address"},
	{AT(interpreter_at), 11, 25, "AbstractInterpreter", "_code"},
	{AT(queue_start), 11, 25, "StubQueue", "_stub_buffer"},
	{AT(queue_size), 11, 25, "StubQueue", "_buffer_limit"},
	{AT(java_heap_at), 0, 0, "Universe", "_collectedHeap"},
	{AT(collection_count), 0, 0, "CollectedHeap", "_total_collections"},
	{AT(can_redefine_at), 0, 0, "JvmtiExport", "_can_hotswap_or_post_breakpoint"},
	{AT(heaps_at), 11, 25, "CodeCache", "_heaps"},
	{AT(array_data), 11, 25, "GrowableArray<int>", "_data"},
	{AT(array_length), 11, 11, "GenericGrowableArray", "_len"},
	{AT(array_length), 17, 25, "GrowableArrayBase", "_len"},
	{AT(heap_memory), 11, 25, "CodeHeap", "_memory"},
	{AT(heap_segment_map), 11, 25, "CodeHeap", "_segmap"},
	{AT(heap_segment_shift), 11, 25, "CodeHeap", "_log2_segment_size"},
	{AT(space_low), 11, 25, "VirtualSpace", "_low"},
	{AT(space_high), 11, 25, "VirtualSpace", "_high"},
	{AT(space_limit), 11, 25, "VirtualSpace", "_high_boundary"},
	{AT(block_bytes), 11, 25, "HeapBlock", ""},
	{AT(block_is_used), 11, 25, "HeapBlock::Header", "_used"},
	{AT(blob_name), 11, 25, "CodeBlob", "_name"},
	{AT(blob_size), 11, 25, "CodeBlob", "_size"},
	{AT(blob_header_size), 11, 25, "CodeBlob", "_header_size"},
	{AT(blob_frame_words), 11, 25, "CodeBlob", "_frame_size"},
	{AT(blob_frame_complete), 11, 25, "CodeBlob", "_frame_complete_offset"},
	{AT(blob_code), 11, 22, "CodeBlob", "_code_begin"},
	{AT(blob_code), 23, 25, "CodeBlob", "_code_offset"},
	{AT(blob_data), 11, 25, "CodeBlob", "_data_offset"},
	{AT(blob_mutable_data), 25, 25, "CodeBlob", "_mutable_data"},
	{AT(blob_mutable_size), 25, 25, "CodeBlob", "_mutable_data_size"},
	{AT(blob_relocation_size), 25, 25, "CodeBlob", "_relocation_size"},
	{AT(nmethod_bytes), 11, 25, "nmethod", ""},
	{AT(nmethod_id), 11, 25, "nmethod", "_compile_id"},
	{AT(nmethod_method), 11, 22, "CompiledMethod", "_method"},
	{AT(nmethod_method), 23, 25, "nmethod", "_method"},
	{AT(nmethod_deopt), 11, 22, "CompiledMethod", "_deopt_handler_begin"},
	{AT(nmethod_deopt), 23, 25, "nmethod", "_deopt_handler_offset"},
	{AT(nmethod_handle_deopt), 11, 22, "CompiledMethod", "_deopt_mh_handler_begin"},
	{AT(nmethod_handle_deopt), 23, 25, "nmethod", "_deopt_mh_handler_offset"},
	{AT(nmethod_original_pc), 11, 25, "nmethod", "_orig_pc_offset"},
	{AT(nmethod_immutable_data), 23, 25, "nmethod", "_immutable_data"},
	{AT(nmethod_metadata), 11, 24, "nmethod", "_metadata_offset"},
	{AT(nmethod_scopes), 11, 22, "CompiledMethod", "_scopes_data_begin"},
	{AT(nmethod_scopes), 23, 25, "nmethod", "_scopes_data_offset"},
	{AT(nmethod_pcs), 11, 25, "nmethod", "_scopes_pcs_offset"},
	{AT(nmethod_dependencies), 11, 22, "nmethod", "_dependencies_offset"},
	{AT(pc_desc_bytes), 11, 25, "PcDesc", ""},
	{AT(pc_desc_pc), 11, 25, "PcDesc", "_pc_offset"},
	{AT(pc_desc_scope), 11, 25, "PcDesc", "_scope_decode_offset"},
	{AT(method_body), 11, 25, "Method", "_constMethod"},
	{AT(body_bytes), 11, 25, "ConstMethod", ""},
	{AT(body_words), 11, 25, "ConstMethod", "_constMethod_size"},
	{AT(body_pool), 11, 25, "ConstMethod", "_constants"},
	{AT(body_flags), 11, 20, "ConstMethod", "_flags"},
	{AT(body_flags), 21, 25, "ConstMethod", "_flags._flags"},
	{AT(body_code_size), 11, 25, "ConstMethod", "_code_size"},
	{AT(body_name), 11, 25, "ConstMethod", "_name_index"},
	{AT(body_signature), 11, 25, "ConstMethod", "_signature_index"},
	{AT(body_number), 11, 25, "ConstMethod", "_method_idnum"},
	{AT(pool_bytes), 11, 25, "ConstantPool", ""},
	{AT(pool_length), 11, 25, "ConstantPool", "_length"},
	{AT(pool_cache), 11, 25, "ConstantPool", "_cache"},
	{AT(pool_class), 11, 25, "ConstantPool", "_pool_holder"},
	{AT(pool_source_file), 17, 25, "ConstantPool", "_source_file_name_index"},
	{AT(class_source_file), 11, 11, "InstanceKlass", "_source_file_name_index"},
	{AT(class_name), 11, 25, "Klass", "_name"},
	{AT(symbol_length), 11, 25, "Symbol", "_length"},
	{AT(symbol_text), 11, 25, "Symbol", "_body"},
};

struct search {
	struct target *target;
	uint64_t *values; /* struct vm_structs */
	bool is_found[COUNT_OF(wanted)];
};

bool vm_tables_find(struct target *target, const struct module *module, struct vm_tables *tables)
{
#define EXPORT(name) module_export(target, module, "gHotSpotVM" name)
	if (!EXPORT("Structs"))
		return false;
	tables->fields = (struct vm_table){
		.entries = EXPORT("Structs"),
		.stride = EXPORT("StructEntryArrayStride"),
		.type = EXPORT("StructEntryTypeNameOffset"),
		.field = EXPORT("StructEntryFieldNameOffset"),
		.offset = EXPORT("StructEntryOffsetOffset"),
		.address = EXPORT("StructEntryAddressOffset"),
	};
	tables->types = (struct vm_table){
		.entries = EXPORT("Types"),
		.stride = EXPORT("TypeEntryArrayStride"),
		.type = EXPORT("TypeEntryTypeNameOffset"),
		.offset = EXPORT("TypeEntrySizeOffset"),
	};
	return true;
}

static uint64_t word_at(struct target *target, uint64_t address)
{
	uint64_t word;
	return address && target_read(target, address, &word, sizeof word) ? word : 0;
}

/* A longer name is cut, and then equals none of ours. */
static void read_name(struct target *target, uint64_t address, char name[NAME_BYTES + 1])
{
	if (!address || !target_read(target, address, name, NAME_BYTES))
		*name = 0;
	name[NAME_BYTES] = 0;
}

static bool wants_type(const char *type)
{
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (*type == *wanted[i].type && !strcmp(type, wanted[i].type))
			return true;
	return false;
}

static void take_entry(struct search *search, const struct vm_table *table, uint64_t entry,
		       const char *type)
{
	struct target *target = search->target;
	char field[NAME_BYTES + 1] = "";
	if (table->field)
		read_name(target, word_at(target, entry + table->field), field);
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		if (strcmp(field, wanted[i].field) != 0 || strcmp(type, wanted[i].type) != 0)
			continue;
		uint64_t address = table->address ? word_at(target, entry + table->address) : 0;
		search->values[wanted[i].index] = address ?: word_at(target, entry + table->offset);
		search->is_found[i] = true;
	}
}

static void search_table(struct search *search, const struct vm_table *exports)
{
	struct target *target = search->target;
	const struct vm_table table = {
		word_at(target, exports->entries), word_at(target, exports->stride),
		word_at(target, exports->type),	   word_at(target, exports->field),
		word_at(target, exports->offset),  word_at(target, exports->address),
	};
	char type[NAME_BYTES + 1];
	uint64_t previous_name = 0;
	bool is_wanted = false;
	for (size_t i = 0; i < MOST_ENTRIES && table.stride; i++) {
		uint64_t entry = table.entries + i * table.stride;
		uint64_t name = word_at(target, entry + table.type);
		if (!name)
			break;
		if (name != previous_name) {
			read_name(target, previous_name = name, type);
			is_wanted = wants_type(type);
		}
		if (is_wanted)
			take_entry(search, &table, entry, type);
	}
}

enum log_runtime_status vm_structs_read(struct target *target, const struct vm_tables *tables,
					struct vm_structs *structs, uint32_t *version)
{
	struct search search = {.target = target, .values = (uint64_t *)structs};
	search_table(&search, &tables->fields);
	search_table(&search, &tables->types);
	/* Until JDK 9 brought patch levels, HotSpot had numbers of its own: JDK 8's is 25. */
	if (!structs->patch_level_at ||
	    !target_read(target, structs->version_at, version, sizeof *version))
		*version = 0;
	if (*version < OLDEST_HOTSPOT || *version > NEWEST_HOTSPOT)
		return LOG_RUNTIME_UNKNOWN_VERSION;
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (!search.is_found[i] && *version >= wanted[i].since &&
		    *version <= wanted[i].until)
			return LOG_RUNTIME_UNKNOWN_BUILD;
	return LOG_RUNTIME_OK;
}
