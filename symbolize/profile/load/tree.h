/* The builder's modules, functions, sites and nodes. Each is made once, and found again later. */
#pragma once
#include "profile/load/builder.h"

uint32_t tree_module(struct builder *builder, const struct log_module *module);

/* Copies its strings. Functions of one name and module differ if their places do. */
uint32_t tree_function(struct builder *builder, const struct profile_function *function,
		       const char *place);

uint32_t tree_logged_function(struct builder *builder, const struct log_function *function);

uint32_t tree_line_site(struct builder *builder, uint32_t function, uint32_t line);

uint32_t tree_site_in_module(struct builder *builder, uint32_t module, uint64_t elf_addr);

/* code may be NULL. */
uint32_t tree_generated_site(struct builder *builder, const struct source_frame *code,
			     uint64_t runtime_addr);

uint32_t tree_pseudo_site(struct builder *builder, const char *name);

/* One of builder.site_nodes. parent may be PROFILE_NONE. */
uint32_t tree_node(struct builder *builder, uint32_t parent, uint32_t site);

/* NULL, or an error once there are more than PROFILE_MAX_NODES. */
struct error *tree_check_size(size_t node_count);
