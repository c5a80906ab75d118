#include "profile/load/fold.h"

#include <fnmatch.h>
#include <string.h>

#include "profile/query/lookup.h"

static bool is_cancellation_helper(const struct profile *profile,
				   const struct profile_function *function)
{
	static const char *const names[] = {"__syscall_cancel",	     "__internal_syscall_cancel",
					    "__syscall_cancel_arch", CANCELLATION_HELPER,
					    "__syscall_cp",	     "__syscall_cp_c",
					    "__syscall_cp_asm"};
	if (function->module == PROFILE_NONE)
		return false;
	const char *module = profile->modules.at[function->module].name;
	if (fnmatch("libc.*", module, 0) && fnmatch("ld-musl-*", module, 0))
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(function->name, names[i]))
			return true;
	return false;
}

/* "libc" names libc.so.6. Only a pattern with a slash names paths. */
static bool is_in(const struct profile *profile, const struct profile_function *function,
		  const char *pattern)
{
	bool is_path = strchr(pattern, '/');
	if (is_path && function->file && !fnmatch(pattern, function->file, 0))
		return true;
	if (function->module == PROFILE_NONE)
		return false;
	const struct profile_module *module = &profile->modules.at[function->module];
	size_t length = strlen(pattern);
	return !fnmatch(pattern, is_path ? module->identity.path : module->name, 0) ||
	       (!strncmp(module->name, pattern, length) &&
		!strncmp(module->name + length, ".so", 3));
}

static void match_pattern(struct profile *profile, const char *pattern, bool *folded)
{
	bool found = false;
	for (size_t i = 0; i < profile->functions.count; i++)
		if (is_in(profile, &profile->functions.at[i], pattern))
			found = folded[i] = true;
	struct error *error = profile_match_functions(profile, pattern, folded);
	if (error && !found)
		notices_warn(&profile->notices, "unknown-function",
			     error_with_remedy(error->remedy,
					       "no function or library called '%s' was sampled",
					       pattern));
	error_free(error);
}

/* Code that was inlined into a folded function is now the outermost at its address. */
static uint32_t as_outermost(struct profile *profile, struct intmap *copies, uint32_t frame)
{
	uint32_t *copy = intmap_slot(copies, frame);
	if (*copy == INTMAP_NONE) {
		struct profile_frame changed = profile->frames.at[frame];
		changed.inlined = false;
		*copy = (uint32_t)profile->frames.count;
		*vector_add(&profile->frames) = changed;
	}
	return *copy;
}

/* In place, since no node moves up. Returns each node's new index. */
static uint32_t *fold_nodes(struct profile *profile, const bool *folded)
{
	struct profile_node *nodes = profile->nodes.at;
	uint32_t *moved = xcalloc(profile->nodes.count, sizeof *moved), count = 0;
	AUTO_FREE bool *lost_host = xcalloc(profile->nodes.count, sizeof *lost_host);
	struct intmap copies = {0};
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		struct profile_node node = nodes[i];
		const struct profile_frame *frame = &profile->frames.at[node.frame];
		bool is_outermost = !frame->inlined || lost_host[node.parent];
		if (node.parent != PROFILE_NONE)
			node.parent = moved[node.parent];
		if (folded[frame->function] && node.parent != PROFILE_NONE &&
		    node_function(profile, node.parent)->kind != FUNCTION_PSEUDO) {
			moved[i] = node.parent;
			lost_host[i] = is_outermost;
			continue;
		}
		if (frame->inlined && is_outermost)
			node.frame = as_outermost(profile, &copies, node.frame);
		nodes[count] = node;
		moved[i] = count++;
	}
	profile->nodes.count = count;
	stack_tree_move_tallies(&profile->nodes, moved);
	intmap_free(&copies);
	return moved;
}

bool fold_frames(struct profile *profile, const char *const *patterns)
{
	AUTO_FREE bool *folded = xcalloc(profile->functions.count, sizeof *folded);
	for (; is_listed(patterns); patterns++)
		match_pattern(profile, *patterns, folded);
	bool any = false;
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		folded[i] = (folded[i] && function->kind != FUNCTION_PSEUDO) ||
			    is_cancellation_helper(profile, function);
		any |= folded[i];
	}
	if (!any)
		return false;
	AUTO_FREE uint32_t *moved = fold_nodes(profile, folded);
	for (size_t i = 0; i < profile->samples.count; i++)
		profile->samples.at[i].node = moved[profile->samples.at[i].node];
	for (size_t i = 0; i < profile->blocks.count; i++)
		profile->blocks.at[i].node = moved[profile->blocks.at[i].node];
	return true;
}
