#include "annotate/builder.h"

#include "annotate/annotation_parts.h"

/* Builds the annotation from the nodes that are in its function. */
struct builder {
	struct annotation *annotation;
	const struct profile *profile;
	VECTOR(uint32_t) nodes;
	uint32_t *group_of_node;
	struct intmap region_by_start;
};

/* Generated code has only the line of its definition, which is not where the time went. */
static struct source_place place_of(struct builder *builder, const struct profile_frame *frame)
{
	return annotation_place(builder->annotation, frame->file,
				builder->annotation->module || !frame->address ? frame->line : 0);
}

static struct totals *sum_groups(const struct builder *builder, size_t count)
{
	return profile_group_totals(builder->profile, builder->group_of_node, count);
}

static void sum_function(struct builder *builder)
{
	for (size_t i = 0; i < builder->nodes.count; i++)
		builder->group_of_node[builder->nodes.at[i]] = 0;
	AUTO_FREE struct totals *cost = sum_groups(builder, 1);
	builder->annotation->cost = *cost;
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;
	if (a->place.source != b->place.source)
		return a->place.source < b->place.source ? -1 : 1;
	return (a->place.line > b->place.line) - (a->place.line < b->place.line);
}

static void sum_lines(struct builder *builder)
{
	struct annotation *annotation = builder->annotation;
	struct intmap indexes = {0};
	for (size_t i = 0; i < builder->nodes.count; i++) {
		struct source_place place =
			place_of(builder, node_frame(builder->profile, builder->nodes.at[i]));
		uint32_t *index = intmap_slot(&indexes, pair_key(place.source, place.line));
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)annotation->lines.count;
			vector_add(&annotation->lines)->place = place;
		}
		builder->group_of_node[builder->nodes.at[i]] = *index;
	}
	intmap_free(&indexes);
	AUTO_FREE struct totals *costs = sum_groups(builder, annotation->lines.count);
	for (size_t i = 0; i < annotation->lines.count; i++)
		annotation->lines.at[i].cost = costs[i];
	qsort(annotation->lines.at, annotation->lines.count, sizeof *annotation->lines.at,
	      compare_lines);
}

/* NULL if the machine function around the node is the annotated one. */
static const char *host_of(const struct builder *builder, uint32_t node)
{
	const struct profile_node *nodes = builder->profile->nodes.at;
	while (node_frame(builder->profile, node)->inlined && nodes[node].parent != PROFILE_NONE)
		node = nodes[node].parent;
	const struct profile_function *host = node_function(builder->profile, node);
	return host == builder->annotation->function ? NULL : host->name;
}

static uint32_t region_of(struct builder *builder, uint32_t node)
{
	const struct profile_frame *frame = node_frame(builder->profile, node);
	uint32_t *index = intmap_slot(&builder->region_by_start, frame->code_start);
	if (*index == INTMAP_NONE) {
		*index = (uint32_t)builder->annotation->regions.count;
		*vector_add(&builder->annotation->regions) = (struct code_region){
			.start = frame->code_start,
			.size = frame->code_size,
			.host = host_of(builder, node),
		};
	}
	return *index;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct annotated_instruction *a = left, *b = right;
	return (a->address > b->address) - (a->address < b->address);
}

static int compare_regions(const void *left, const void *right)
{
	const struct code_region *a = left, *b = right;
	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return (a->start > b->start) - (a->start < b->start);
}

static void rank_regions(struct builder *builder)
{
	struct code_region *regions = builder->annotation->regions.at;
	size_t count = builder->annotation->regions.count;
	AUTO_FREE struct totals *costs = sum_groups(builder, count);
	for (size_t i = 0; i < count; i++) {
		regions[i].weight = costs[i].total;
		qsort(regions[i].instructions.at, regions[i].instructions.count,
		      sizeof *regions[i].instructions.at, compare_instructions);
	}
	qsort(regions, count, sizeof *regions, compare_regions);
	for (uint32_t i = 0; i < count; i++)
		*intmap_slot(&builder->region_by_start, regions[i].start) = i;
}

static void find_regions(struct builder *builder)
{
	struct intmap listed = {0};
	for (size_t i = 0; i < builder->nodes.count; i++) {
		uint32_t node = builder->nodes.at[i], index = region_of(builder, node);
		builder->group_of_node[node] = index;
		const struct profile_frame *frame = node_frame(builder->profile, node);
		uint32_t *mark = intmap_slot(&listed, frame->address);
		if (*mark == index)
			continue;
		*mark = index;
		*vector_add(&builder->annotation->regions.at[index].instructions) =
			(struct annotated_instruction){
				.address = frame->address,
				.place = place_of(builder, frame),
			};
	}
	intmap_free(&listed);
	rank_regions(builder);
}

static void sum_instructions(struct builder *builder)
{
	struct code_region *regions = builder->annotation->regions.at;
	size_t region_count = builder->annotation->regions.count;
	AUTO_FREE size_t *first = xcalloc(region_count + 1, sizeof *first);
	for (size_t i = 0; i < region_count; i++)
		first[i + 1] = first[i] + regions[i].instructions.count;
	for (size_t i = 0; i < builder->nodes.count; i++) {
		uint32_t node = builder->nodes.at[i], index = region_of(builder, node);
		size_t row =
			region_find(&regions[index], node_frame(builder->profile, node)->address);
		builder->group_of_node[node] = (uint32_t)(first[index] + row);
	}
	AUTO_FREE struct totals *costs = sum_groups(builder, first[region_count]);
	for (size_t i = 0; i < region_count; i++)
		for (size_t row = 0; row < regions[i].instructions.count; row++)
			regions[i].instructions.at[row].cost = costs[first[i] + row];
}

/* Python's, Java's and JavaScript's frames have either a line or an address. */
static bool has_lines_only(const struct builder *builder)
{
	for (size_t i = 0; i < builder->nodes.count; i++)
		if (!node_frame(builder->profile, builder->nodes.at[i])->address)
			return builder->annotation->function->language;
	return false;
}

static void build(struct builder *builder, const struct annotation_options *options)
{
	struct annotation *annotation = builder->annotation;
	sum_function(builder);
	sum_lines(builder);
	if (!has_lines_only(builder)) {
		find_regions(builder);
		annotation_disassemble(annotation, options);
		sum_instructions(builder);
	}
	annotation_read_sources(annotation, &options->sources);
	const struct profile_module *module = annotation->module;
	bool could_have_lines = module && !module->identity.is_vdso && !module->status.problem &&
				!options->symbols.names_only;
	if (could_have_lines && !annotation->sources.count)
		*vector_add(&annotation->warnings) = error_with_remedy(
			"build it with -g, install its debug package, or pass --debug-dir",
			"%s has no line numbers for %s", module->name, annotation->function->name);
}

struct annotation *annotation_new(const struct profile *profile, uint32_t function,
				  const struct annotation_options *options)
{
	struct annotation *annotation = xcalloc(1, sizeof *annotation);
	annotation->profile = profile;
	annotation->function = &profile->functions.at[function];
	if (annotation->function->module != PROFILE_NONE)
		annotation->module = &profile->modules.at[annotation->function->module];

	AUTO_FREE uint32_t *groups = xcalloc(profile->nodes.count, sizeof *groups);
	struct builder builder = {annotation, profile, .group_of_node = groups};
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		groups[i] = PROFILE_NONE;
		if (node_frame(profile, i)->function == function)
			*vector_add(&builder.nodes) = i;
	}
	if (builder.nodes.count)
		build(&builder, options);
	vector_free(&builder.nodes);
	intmap_free(&builder.region_by_start);
	return annotation;
}

void annotation_free(struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->regions.count; i++)
		vector_free(&annotation->regions.at[i].instructions);
	for (size_t i = 0; i < annotation->sources.count; i++)
		source_file_free(&annotation->sources.at[i].file);
	for (size_t i = 0; i < annotation->warnings.count; i++)
		error_free(annotation->warnings.at[i]);
	vector_free(&annotation->lines);
	vector_free(&annotation->regions);
	vector_free(&annotation->sources);
	vector_free(&annotation->warnings);
	string_pool_free(&annotation->strings);
	free(annotation);
}
