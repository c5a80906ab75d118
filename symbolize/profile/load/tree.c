#include "profile/load/tree.h"

#include <elf.h>
#include <string.h>

#include "abi/saved_names.h"

static struct profile_module describe_module(struct profile *profile,
					     const struct log_module *logged)
{
	struct string_pool *strings = &profile->strings;
	const uint8_t *build_id = (const uint8_t *)logged->build_id.text;
	char hex[SAVED_KEY_SIZE], *end = hex;
	for (size_t i = 0; i < logged->build_id.size; i++)
		end = saved_put_hex(end, build_id[i], 2);
	*end = 0;
	uint32_t id_copy = intern_bytes(strings, build_id, logged->build_id.size);
	const char *path = intern(strings, logged->path);
	struct profile_module module = {.name = basename(path), .build_id = intern(strings, hex)};
	module.is_program = logged->flags & LOG_MODULE_MAIN;
	module.identity = (struct module_identity){
		.path = path,
		.build_id = (const uint8_t *)strings->strings.at[id_copy].text,
		.build_id_size = logged->build_id.size,
		.file_size = logged->file_size,
		.mtime_ns = logged->mtime_ns,
		.content_hash = logged->content_hash,
		.recorded_ns = profile->start_realtime_ns,
		.is_vdso = logged->flags & LOG_MODULE_VDSO,
	};
	for (uint32_t i = 0; i < logged->load_count; i++) {
		const struct log_load *load = &logged->loads[i];
		if (!(load->flags & PF_X) || load->size <= module.text_size)
			continue;
		module.text_start = load->elf_addr;
		module.text_size = load->size;
		module.text_offset = load->file_offset;
	}
	return module;
}

uint32_t tree_module(struct builder *builder, const struct log_module *module)
{
	char key[SAVED_KEY_SIZE];
	saved_key(key, (const uint8_t *)module->build_id.text, module->build_id.size, module->path,
		  module->file_size, module->mtime_ns, module->content_hash);
	uint32_t index = intern_id(&builder->module_keys, key);
	if (index == builder->modules.count)
		*vector_add(&builder->modules) = describe_module(builder->profile, module);
	return index;
}

uint32_t tree_function(struct builder *builder, const struct profile_function *function,
		       const char *place)
{
	struct profile *profile = builder->profile;
	struct string_pool *strings = &profile->strings;
	const uint32_t key[] = {intern_id(strings, function->name),
				intern_id(strings, place ? place : ""),
				function->module,
				function->kind,
				function->language,
				function->first_line,
				function->first_column};
	uint32_t index = intern_bytes(&builder->function_keys, key, sizeof key);
	if (index == profile->functions.count)
		*vector_add(&profile->functions) =
			(struct profile_function){.name = strings->strings.at[key[0]].text,
						  .module = function->module,
						  .kind = function->kind,
						  .language = function->language,
						  .first_line = function->first_line,
						  .first_column = function->first_column};
	struct profile_function *known = &profile->functions.at[index];
	if (!known->file)
		known->file = intern(strings, function->file);
	if (!known->mangled)
		known->mangled = intern(strings, function->mangled);
	return index;
}

uint32_t tree_logged_function(struct builder *builder, const struct log_function *logged)
{
	struct profile_function function = {
		.name = logged->name,
		.file = *logged->file ? logged->file : NULL,
		.module = PROFILE_NONE,
		.kind = logged->language == LOG_LANGUAGE_KERNEL ? FUNCTION_NAMED : FUNCTION_JIT,
		.language = logged->language,
		.first_line = logged->first_line,
	};
	return tree_function(builder, &function, function.file);
}

/* A site is in a module or, if that is PROFILE_NONE, in a function. */
static uint32_t find_site(struct builder *builder, uint32_t module, uint32_t function,
			  uint64_t address)
{
	for (uint64_t key = hash_mix(hash_mix(1, pair_key(module, function)), address);; key++) {
		uint32_t *index = intmap_slot(&builder->site_by_key, key);
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)builder->sites.count;
			*vector_add(&builder->sites) =
				(struct site){address, module, function, 0, 0};
			return *index;
		}
		const struct site *site = &builder->sites.at[*index];
		if (site->address == address && site->module == module &&
		    site->function == function)
			return *index;
	}
}

uint32_t tree_site_in_module(struct builder *builder, uint32_t module, uint64_t elf_addr)
{
	return find_site(builder, module, PROFILE_NONE, elf_addr);
}

static uint32_t named_site(struct builder *builder, uint32_t function, uint64_t address,
			   uint32_t line)
{
	struct profile *profile = builder->profile;
	uint32_t index = find_site(builder, PROFILE_NONE, function, address ? address : line);
	struct site *site = &builder->sites.at[index];
	if (site->frame_count)
		return index;
	site->first_frame = (uint32_t)profile->frames.count;
	site->frame_count = 1;
	*vector_add(&profile->frames) =
		(struct profile_frame){.function = function,
				       .line = line,
				       .file = profile->functions.at[function].file,
				       .address = address};
	return index;
}

uint32_t tree_line_site(struct builder *builder, uint32_t function, uint32_t line)
{
	return named_site(builder, function, 0, line);
}

uint32_t tree_generated_site(struct builder *builder, const struct source_frame *code,
			     uint64_t runtime_addr)
{
	uint32_t *index = intmap_slot(&builder->function_by_code, (uintptr_t)code);
	if (*index == INTMAP_NONE) {
		struct profile_function function = {
			.name = "[unknown]", .module = PROFILE_NONE, .kind = FUNCTION_UNNAMED};
		if (code)
			function = (struct profile_function){code->function,
							     code->mangled,
							     code->file,
							     PROFILE_NONE,
							     .kind = FUNCTION_JIT,
							     .language = code->language,
							     .first_line = code->line,
							     .first_column = code->column};
		*index = tree_function(builder, &function, function.file);
	}
	return named_site(builder, *index, runtime_addr, code ? code->line : 0);
}

uint32_t tree_pseudo_site(struct builder *builder, const char *name)
{
	struct profile_function function = {
		.name = name, .module = PROFILE_NONE, .kind = FUNCTION_PSEUDO};
	return named_site(builder, tree_function(builder, &function, NULL), 0, 0);
}

uint32_t tree_node(struct builder *builder, uint32_t parent, uint32_t site)
{
	return stack_tree_child(&builder->site_nodes, &builder->branches, parent, site);
}

struct error *tree_check_size(size_t node_count)
{
	if (node_count <= PROFILE_MAX_NODES)
		return NULL;
	return error_with_remedy("read less at once, with --pid, --from and --to",
				 "the stacks are past the limit of 268,435,456 distinct frames");
}
