#include "profile/load/stacks.h"

#include <inttypes.h>

#include "log/names.h"
#include "log/syscalls.h"
#include "profile/load/tree.h"

enum { MAX_INHERITED_MAPS = 64, HIGHEST_CAUSE = 1 << 16 };

/* Keys of kernel_sites beside the causes. */
enum { SITE_SYSTEM = HIGHEST_CAUSE + 1, SITE_WAITING, SITE_FOR_CPU, SITE_STACKLESS };

void stacks_add_module(struct stacks *stacks, const struct log_module *module)
{
	if (module->slot == stacks->modules.count)
		*vector_add(&stacks->modules) = 0;
	stacks->modules.at[module->slot] = tree_module(stacks->builder, module);
}

void stacks_add_function(struct stacks *stacks, const struct log_function *function)
{
	*vector_add(&stacks->functions) = tree_logged_function(stacks->builder, function);
}

void stacks_start_segment(struct stacks *stacks)
{
	stacks->nodes.count = stacks->functions.count = 0;
}

static struct jit_names *jit_of(struct builder *builder, uint32_t index, unsigned generation)
{
	const struct recorded_log *log = &builder->recording.logs.at[index];
	struct image *image = &builder->images[index];
	if (image->jit_sought)
		return image->jit;
	image->jit_sought = true;
	image->jit = symbolizer_jit_names(builder->symbolizer, log->file.name);
	if (!image->jit)
		return NULL;
	const struct log_header *header = &log->file.header;
	jit_names_shift_dump(image->jit,
			     header->clock_offset_s * INT64_C(1000) + header->clock_offset_ms);
	if (header->flags & LOG_FLAG_FORKED && log->parent != PROFILE_NONE &&
	    generation < MAX_INHERITED_MAPS)
		jit_names_inherit(image->jit, jit_of(builder, log->parent, generation + 1));
	return image->jit;
}

static const struct log_header *header_of(const struct stacks *stacks)
{
	return &stacks->builder->recording.logs.at[stacks->log].file.header;
}

/* Clears *is_cacheable if the same frame may mean other code at another time. */
static uint32_t site_of(struct stacks *stacks, const struct log_node *node, uint64_t time_us,
			bool *is_cacheable)
{
	struct builder *builder = stacks->builder;
	if (node->module_slot == LOG_FUNCTION_NODE)
		return tree_line_site(builder, stacks->functions.at[node->address >> 32],
				      (uint32_t)node->address);
	if (node->module_slot == LOG_MARK_NODE)
		return tree_pseudo_site(builder, log_mark_name(node->address));
	if (node->module_slot != LOG_NO_MODULE)
		return tree_site_in_module(builder, stacks->modules.at[node->module_slot],
					   node->address);
	uint32_t site = intmap_get(&stacks->generated_sites, node->address);
	if (site != INTMAP_NONE)
		return site;
	struct jit_names *jit = jit_of(builder, stacks->log, 0);
	if (!jit)
		return tree_generated_site(builder, NULL, node->address);
	uint64_t time_ns = header_of(stacks)->start_ns + 1000 * time_us;
	const struct source_frame *code = jit_names_find(jit, node->address, time_ns);
	site = tree_generated_site(builder, code, node->address);
	uint32_t line = code ? jit_names_line(jit, node->address, time_ns) : 0;
	if (line)
		site = tree_line_site(builder, builder->sites.at[site].function, line);
	if (code ? jit_names_vary_at(jit, node->address) : jit_names_are_timed(jit))
		*is_cacheable = false;
	else
		*intmap_slot(&stacks->generated_sites, node->address) = site;
	return site;
}

static uint32_t import_stack(struct stacks *stacks, uint32_t slot, uint64_t time_us)
{
	struct builder *builder = stacks->builder;
	size_t count, depth = 0;
	const struct log_node *logged = log_nodes(stacks->reader, &count);
	while (stacks->nodes.count < count)
		*vector_add(&stacks->nodes) = PROFILE_NONE;
	uint32_t *known = stacks->nodes.at, path[LOG_MAX_DEPTH];
	for (; slot >= LOG_FIRST_NODE && known[slot] == PROFILE_NONE; slot = logged[slot].parent)
		path[depth++] = slot;
	if (slot == LOG_NODE_TRUNCATED && known[slot] == PROFILE_NONE)
		known[slot] =
			tree_node(builder, PROFILE_NONE, tree_pseudo_site(builder, "[truncated]"));

	uint32_t node = known[slot];
	for (bool is_cacheable = true; depth--;) {
		uint32_t site = site_of(stacks, &logged[path[depth]], time_us, &is_cacheable);
		node = tree_node(builder, node, site);
		if (is_cacheable)
			known[path[depth]] = node;
	}
	if (node == PROFILE_NONE)
		node = tree_node(builder, node, tree_generated_site(builder, NULL, 0));
	return node;
}

static char *kernel_frame_name(uint16_t machine, uint64_t key)
{
	switch (key) {
	case SITE_SYSTEM:
		return xstrdup("[system]");
	case SITE_WAITING:
		return xstrdup("[waiting]");
	case SITE_FOR_CPU:
		return xstrdup("[for a CPU]");
	case SITE_STACKLESS:
		return xstrdup(STACKLESS_FRAME);
	case LOG_CAUSE_OTHER:
		return xstrdup("[page fault]");
	case LOG_CAUSE_UNKNOWN_SYSCALL:
		return xstrdup("[syscall ?]");
	default:
		break;
	}
	const char *name = syscall_name(machine, key - LOG_CAUSE_SYSCALL);
	return name ? xformat("[syscall %s]", name)
		    : xformat("[syscall %" PRIu64 "]", key - LOG_CAUSE_SYSCALL);
}

static uint32_t kernel_node(struct stacks *stacks, uint32_t parent, uint64_t key)
{
	uint32_t *site = intmap_slot(&stacks->kernel_sites, key);
	if (*site == INTMAP_NONE) {
		AUTO_FREE char *name = kernel_frame_name(header_of(stacks)->machine, key);
		*site = tree_pseudo_site(stacks->builder, name);
	}
	return tree_node(stacks->builder, parent, *site);
}

static uint32_t node_with_activity(struct stacks *stacks, const struct log_sample *sample,
				   uint32_t slot)
{
	uint32_t node = slot < stacks->nodes.count ? stacks->nodes.at[slot] : PROFILE_NONE;
	if (node == PROFILE_NONE)
		node = import_stack(stacks, slot, sample->time_us);
	if (sample->activity == LOG_IN_USER)
		return node;
	node = kernel_node(stacks, node,
			   sample->activity == LOG_IN_SYSTEM ? SITE_SYSTEM : SITE_WAITING);
	if (sample->activity == LOG_RUNNABLE)
		return kernel_node(stacks, node, SITE_FOR_CPU);
	return kernel_node(stacks, node,
			   sample->cause > HIGHEST_CAUSE ? LOG_CAUSE_UNKNOWN_SYSCALL
							 : sample->cause);
}

static bool is_in_kernel(const struct stacks *stacks, const struct log_node *node)
{
	const struct profile *profile = stacks->builder->profile;
	return node->module_slot == LOG_FUNCTION_NODE &&
	       profile->functions.at[stacks->functions.at[node->address >> 32]].language ==
		       LOG_LANGUAGE_KERNEL;
}

/* The kernel's frames end the logged stack, and are shown below [system] and its cause. */
uint32_t stacks_node(struct stacks *stacks, const struct log_sample *sample)
{
	if (sample->activity != LOG_IN_SYSTEM)
		return node_with_activity(stacks, sample, sample->node_slot);
	size_t count, depth = 0;
	const struct log_node *logged = log_nodes(stacks->reader, &count);
	uint32_t slot = sample->node_slot, path[LOG_MAX_DEPTH];
	for (; slot >= LOG_FIRST_NODE && is_in_kernel(stacks, &logged[slot]);
	     slot = logged[slot].parent)
		path[depth++] = slot;
	uint32_t node = node_with_activity(stacks, sample, slot);
	while (depth--)
		node = tree_node(
			stacks->builder, node,
			site_of(stacks, &logged[path[depth]], sample->time_us, &(bool){0}));
	return node;
}

uint32_t stacks_stackless_node(struct stacks *stacks)
{
	return kernel_node(stacks, kernel_node(stacks, PROFILE_NONE, SITE_SYSTEM), SITE_STACKLESS);
}

void stacks_free(struct stacks *stacks)
{
	vector_free(&stacks->modules);
	vector_free(&stacks->functions);
	vector_free(&stacks->nodes);
	intmap_free(&stacks->kernel_sites);
	intmap_free(&stacks->generated_sites);
}
