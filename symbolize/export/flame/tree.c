#include "export/flame/tree.h"

#include <string.h>

#include "export/flame/images.h"
#include "profile/query/frame_view.h"

static const char kernel[] = "kernel", other[] = "other";

/* For functions outside all modules. */
static const char *const language_groups[LOG_LANGUAGES] = {
	[LOG_LANGUAGE_NATIVE] = "generated code", [LOG_LANGUAGE_KERNEL] = kernel,
	[LOG_LANGUAGE_PYTHON] = "Python",	  [LOG_LANGUAGE_JAVA] = "Java",
	[LOG_LANGUAGE_JAVASCRIPT] = "JavaScript",
};

enum { GREEN = 110 };

struct builder {
	struct flame_tree tree;
	bool with_lines;
	struct string_pool group_names, frame_keys;
	struct intmap children;
};

static const char *group_of(struct matched_function function)
{
	if (function.module)
		return function.module;
	if (function.kind == FUNCTION_JIT || function.language)
		return language_groups[function.language];
	static const char *const in_kernel[] = {"[system", "[waiting]", "[syscall ", "[page fault]",
						"[for a CPU]"};
	for (size_t i = 0; i < COUNT_OF(in_kernel); i++)
		if (!strncmp(function.name, in_kernel[i], strlen(in_kernel[i])))
			return kernel;
	return other;
}

static void add_function(struct builder *builder, struct matched_function function)
{
	const char *group_name = group_of(function);
	uint32_t group = intern_id(&builder->group_names, group_name);
	if (group == builder->tree.groups.count)
		*vector_add(&builder->tree.groups) = (struct flame_group){
			.name = group_name, .hue = function.kind == FUNCTION_JIT ? GREEN : 0};
	*vector_add(&builder->tree.functions) = (struct flame_function){function.label, group};
}

static uint32_t add_frame(struct builder *builder, const struct profile_frame *source,
			  uint32_t function)
{
	struct flame_frame frame = {.function = function};
	if (builder->with_lines) {
		frame.file = intern_id(&builder->tree.files, source->file ? source->file : "");
		frame.line = source->line;
		frame.inlined = source->inlined;
	}
	uint32_t index = intern_bytes(&builder->frame_keys, &frame, sizeof frame);
	if (index == builder->tree.frames.count)
		*vector_add(&builder->tree.frames) = frame;
	return index;
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t frame)
{
	uint32_t *child = intmap_slot(&builder->children, pair_key(parent, frame));
	if (*child == INTMAP_NONE) {
		*child = (uint32_t)builder->tree.nodes.count;
		*vector_add(&builder->tree.nodes) =
			(struct flame_node){.parent = parent, .frame = frame};
	}
	return *child;
}

/* Returns our frame for each of the profile's. A NULL function_of keeps the functions' numbers. */
static uint32_t *add_frames(struct builder *builder, const struct profile *profile,
			    const uint32_t *function_of)
{
	uint32_t *frame_of = xcalloc(profile->frames.count, sizeof *frame_of);
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.at[i];
		frame_of[i] =
			add_frame(builder, frame,
				  function_of ? function_of[frame->function] : frame->function);
	}
	return frame_of;
}

/* Returns our node for each of those. */
static uint32_t *add_nodes(struct builder *builder, const struct profile_node *nodes, size_t count,
			   const uint32_t *frame_of)
{
	uint32_t *node_of = xcalloc(count, sizeof *node_of);
	for (size_t i = 0; i < count; i++) {
		uint32_t parent = nodes[i].parent;
		node_of[i] = add_node(builder, parent == PROFILE_NONE ? parent : node_of[parent],
				      frame_of[nodes[i].frame]);
	}
	return node_of;
}

/* The same for a profile's nodes, with their weights. */
static uint32_t *add_stacks(struct builder *builder, const struct profile *profile,
			    const uint32_t *function_of, enum side side)
{
	struct flame_tree *tree = &builder->tree;
	AUTO_FREE uint32_t *frame_of = add_frames(builder, profile, function_of);
	uint32_t *node_of = add_nodes(builder, profile->nodes.at, profile->nodes.count, frame_of);
	for (size_t i = 0; i < profile->nodes.count; i++) {
		uint32_t function = tree->frames.at[frame_of[profile->nodes.at[i].frame]].function;
		tree->nodes.at[node_of[i]].self[side] += node_self(profile, i).weight;
		tree->groups.at[tree->functions.at[function].group].self +=
			node_self(profile, i).weight;
	}
	return node_of;
}

static void add_frame_views(struct builder *builder, const bool *always_shown)
{
	struct flame_tree *tree = &builder->tree;
	const struct profile *profile = tree->profile;
	AUTO_FREE uint32_t *frame_of = add_frames(builder, profile, NULL);
	tree->recorded_nodes = tree->nodes.count;
	for (enum profile_frames frames = 0; frames < FRAMES_ALL; frames++) {
		struct frame_view view = profile_frame_view(profile, frames, always_shown);
		AUTO_FREE uint32_t *node_of =
			add_nodes(builder, view.nodes.at, view.nodes.count, frame_of);
		tree->shown_as[frames] = xcalloc(tree->recorded_nodes, sizeof(uint32_t));
		for (size_t i = 0; i < profile->nodes.count; i++)
			tree->shown_as[frames][tree->node_of[i]] = node_of[view.node_of[i]];
		frame_view_free(&view);
	}
}

static bool is_library(const struct flame_group *group)
{
	return strstr(group->name, ".so") || group->name[0] == '[';
}

/* Programs before libraries, so that the user's own code has the colour of flames. */
static int compare_groups(const void *left, const void *right)
{
	const struct flame_group *a = *(struct flame_group *const *)left;
	const struct flame_group *b = *(struct flame_group *const *)right;
	int order = is_library(a) - is_library(b);
	if (!order)
		order = (a->self < b->self) - (a->self > b->self);
	return order ? order : strcmp(a->name, b->name);
}

static void choose_hues(struct flame_tree *tree)
{
	static const int hues[] = {26, 208, 168, 266, 50, 332, 188, 232, 76, 296, 4};
	AUTO_FREE struct flame_group **ranked = xcalloc(tree->groups.count, sizeof *ranked);
	for (size_t i = 0; i < tree->groups.count; i++)
		ranked[i] = &tree->groups.at[i];
	qsort(ranked, tree->groups.count, sizeof *ranked, compare_groups);
	for (size_t i = 0, used = 0; i < tree->groups.count; i++) {
		if (ranked[i]->name == kernel || ranked[i]->name == other)
			ranked[i]->hue = FLAME_GREY;
		else if (ranked[i]->hue != GREEN)
			ranked[i]->hue = hues[used++ % COUNT_OF(hues)];
	}
}

static struct flame_tree finish(struct builder *builder)
{
	choose_hues(&builder->tree);
	string_pool_free(&builder->group_names);
	string_pool_free(&builder->frame_keys);
	intmap_free(&builder->children);
	return builder->tree;
}

struct flame_tree flame_tree_of_profile(const struct profile *profile, bool with_lines,
					const bool *always_shown)
{
	struct builder builder = {.tree.profile = profile, .with_lines = with_lines};
	for (uint32_t i = 0; i < profile->functions.count; i++)
		add_function(&builder, describe_function(profile, i));
	builder.tree.node_of = add_stacks(&builder, profile, NULL, AFTER);
	if (always_shown)
		add_frame_views(&builder, always_shown);
	return finish(&builder);
}

struct flame_tree flame_tree_of_comparison(const struct comparison *comparison, bool with_lines)
{
	const struct matching *matching = &comparison->matching;
	struct builder builder = {
		.tree = {.profile = comparison->profiles[AFTER], .comparison = comparison},
		.with_lines = with_lines,
	};
	for (size_t i = 0; i < matching->functions.count; i++)
		add_function(&builder, matching->functions.at[i]);
	free(add_stacks(&builder, comparison->profiles[BEFORE], matching->index[BEFORE], BEFORE));
	builder.tree.node_of =
		add_stacks(&builder, comparison->profiles[AFTER], matching->index[AFTER], AFTER);
	return finish(&builder);
}

void flame_tree_free(struct flame_tree *tree)
{
	vector_free(&tree->groups);
	vector_free(&tree->functions);
	vector_free(&tree->frames);
	vector_free(&tree->nodes);
	string_pool_free(&tree->files);
	free(tree->node_of);
	for (size_t i = 0; i < COUNT_OF(tree->shown_as); i++)
		free(tree->shown_as[i]);
}

const char *flame_title(const struct flame_tree *tree)
{
	const struct profile_process *first = NULL;
	for (size_t i = 0; i < tree->profile->processes.count; i++) {
		const struct profile_process *process = &tree->profile->processes.at[i];
		if (process->weight && (!first || process->start_ns < first->start_ns))
			first = process;
	}
	if (!first)
		return "no samples";
	AUTO_FREE uint32_t *last_image = last_images(tree->profile);
	first = &tree->profile->processes.at[last_image[first - tree->profile->processes.at]];
	return first->command && *first->command ? first->command : first->comm;
}
