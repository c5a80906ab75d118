#include "profile/load/naming.h"

#include <string.h>

#include "profile/load/name_cache.h"
#include "profile/load/tree.h"
#include "profile/query/function_labels.h"
#include "profile/query/imports.h"

struct unnamed_site {
	uint64_t address;
	uint32_t module, site;
};

static int by_place(const void *left, const void *right)
{
	const struct unnamed_site *a = left, *b = right;
	if (a->module != b->module)
		return a->module < b->module ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

static struct unnamed_site *sorted_sites(const struct builder *builder, size_t *count)
{
	struct unnamed_site *sites = xcalloc(builder->sites.count, sizeof *sites);
	*count = 0;
	for (uint32_t i = 0; i < builder->sites.count; i++) {
		const struct site *site = &builder->sites.at[i];
		if (site->module != PROFILE_NONE)
			sites[(*count)++] = (struct unnamed_site){site->address, site->module, i};
	}
	qsort(sites, *count, sizeof *sites, by_place);
	return sites;
}

/* Only its file tells a static function from a namesake. Other mangled names are unique. */
static const char *place_of(const struct source_frame *frame)
{
	bool is_unique = frame->mangled && strncmp(frame->mangled, "_ZL", strlen("_ZL")) != 0 &&
			 !strstr(frame->mangled, "_GLOBAL__N");
	if (!frame->file || is_unique)
		return NULL;
	/* Each unit may reach a header by another path. */
	const char *name = basename(frame->file), *suffix = strrchr(name, '.');
	return suffix && suffix[1] == 'c' ? frame->file : name;
}

static uint32_t function_of(struct builder *builder, const struct source_frame *frame,
			    uint32_t module, bool is_named)
{
	struct profile_function function = {frame->function, frame->mangled, frame->file, module,
					    .kind = is_named ? FUNCTION_NAMED : FUNCTION_UNNAMED};
	return tree_function(builder, &function, place_of(frame));
}

static bool same_machine_function(const struct resolved_address *a,
				  const struct resolved_address *b)
{
	return a->frame_count && b->frame_count && a->function_size &&
	       a->function_start == b->function_start &&
	       !strcmp(a->frames[a->frame_count - 1].function,
		       b->frames[b->frame_count - 1].function);
}

/*
 * Returns the outermost function. `outermost` gives it if it is known from the address before:
 * the lines of one function may lie in several files.
 */
static uint32_t add_frames(struct builder *builder, struct site *site, uint32_t module,
			   const struct resolved_address *answer, uint32_t outermost)
{
	static const struct source_frame unknown = {.function = "[unknown]"};
	struct profile *profile = builder->profile;
	const struct source_frame *frames = answer->frame_count ? answer->frames : &unknown;
	site->first_frame = (uint32_t)profile->frames.count;
	site->frame_count = answer->frame_count ? answer->frame_count : 1;
	if (outermost == PROFILE_NONE)
		outermost = function_of(builder, &frames[site->frame_count - 1], module,
					answer->frame_count && answer->named);
	for (uint32_t i = site->frame_count; i--;) {
		bool inlined = i + 1 < site->frame_count;
		*vector_add(&profile->frames) = (struct profile_frame){
			.function = inlined ? function_of(builder, &frames[i], module, true)
					    : outermost,
			.line = frames[i].line,
			.file = intern(&profile->strings, frames[i].file),
			.address = site->address,
			.code_start = answer->function_start,
			.code_size = answer->function_size,
			.inlined = inlined,
		};
	}
	return outermost;
}

static void add_module(struct builder *builder, const struct unnamed_site *sites,
		       const struct module_request *request)
{
	struct profile *profile = builder->profile;
	uint32_t index = (uint32_t)profile->modules.count, outermost = PROFILE_NONE;
	struct profile_module *module = vector_add(&profile->modules);
	*module = builder->modules.at[sites->module];
	module->status = module_status_copy(&profile->strings, request->status);
	for (size_t i = 0; i < request->count; i++) {
		if (i && !same_machine_function(&request->out[i - 1], &request->out[i]))
			outermost = PROFILE_NONE;
		outermost = add_frames(builder, &builder->sites.at[sites[i].site], index,
				       &request->out[i], outermost);
	}
}

static void resolve_sites(struct builder *builder)
{
	size_t count;
	AUTO_FREE struct unnamed_site *sites = sorted_sites(builder, &count);
	AUTO_FREE uint64_t *addresses = xcalloc(count, sizeof *addresses);
	AUTO_FREE struct resolved_address *answers = xcalloc(count, sizeof *answers);
	VECTOR(struct module_request) requests = {0};
	for (size_t i = 0; i < count; i++) {
		struct profile_module *module = &builder->modules.at[sites[i].module];
		if (!i || sites[i].module != sites[i - 1].module)
			*vector_add(&requests) = (struct module_request){
				&module->identity, &addresses[i], 0, &answers[i], &module->status};
		addresses[i] = sites[i].address;
		requests.at[requests.count - 1].count++;
	}
	if (builder->options->names)
		name_cache_resolve(builder->options->names, builder->symbolizer, requests.at,
				   requests.count);
	else
		symbolizer_resolve_all(builder->symbolizer, requests.at, requests.count);
	for (size_t i = 0; i < requests.count; i++)
		add_module(builder, &sites[requests.at[i].out - answers], &requests.at[i]);
	vector_free(&requests);
}

/* Each node of a site becomes one for each of its frames: in place, and so from the end. */
static struct error *expand_nodes(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct stack_tree *tree = &profile->nodes;
	*tree = builder->site_nodes;
	builder->site_nodes = (struct stack_tree){0};
	AUTO_FREE uint32_t *innermost = xcalloc(tree->count, sizeof *innermost);
	size_t count = 0;
	for (size_t i = 0; i < tree->count; i++) {
		count += builder->sites.at[tree->at[i].frame].frame_count;
		innermost[i] = (uint32_t)count - 1;
	}
	struct error *error = tree_check_size(count);
	if (error)
		return error;
	tree->at = xrealloc(tree->at, count, sizeof *tree->at);
	for (size_t i = tree->count; i--;) {
		const struct site *site = &builder->sites.at[tree->at[i].frame];
		uint32_t parent = tree->at[i].parent, node = innermost[i] + 1 - site->frame_count;
		parent = parent == PROFILE_NONE ? parent : innermost[parent];
		for (uint32_t k = 0; k < site->frame_count; k++, parent = node++)
			tree->at[node] =
				(struct profile_node){parent, .frame = site->first_frame + k};
	}
	tree->count = tree->capacity = count;
	stack_tree_move_tallies(tree, innermost);
	profile->samples.at = builder->samples.at;
	profile->samples.count = profile->samples.capacity = builder->samples.count;
	builder->samples.at = NULL;
	for (size_t i = 0; i < profile->samples.count; i++)
		profile->samples.at[i].node = innermost[profile->samples.at[i].node];
	return NULL;
}

struct error *name_sites(struct builder *builder)
{
	intmap_free(&builder->branches);
	intmap_free(&builder->site_by_key);
	if (builder->options->progress)
		builder->options->progress("naming functions", 0, 0);
	resolve_sites(builder);
	label_namesakes(builder->profile);
	struct error *error = expand_nodes(builder);
	if (!error)
		name_imports(builder->profile);
	return error;
}
