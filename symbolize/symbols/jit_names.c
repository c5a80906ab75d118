#include "symbols/jit_names.h"

#include "base/intern.h"
#include "symbols/jit_code.h"
#include "symbols/jit_frame.h"

/* Bounds a look-up in a list of endlessly overlapping entries, which then gives no name. */
enum { MAX_OVERLAPS = 1 << 12 };

struct node {
	uint64_t start, end;
	uint64_t subtree_end;
	uint32_t position; /* in the list */
	const struct source_frame *frame;
};

/* An interval tree: the nodes are sorted by start, and the middle one of a range is its root. */
struct code_index {
	jit_code_list list;
	struct node *nodes;
	bool is_timed;
};

struct jit_names {
	struct code_index dump, map;
	struct jit_names *parent;
	size_t inherited; /* how many of the parent's map entries came before the fork */
	struct string_pool labels;
	VECTOR(const struct source_frame *) frames; /* by label */
	struct pool pool;
};

struct query {
	struct jit_names *names;
	struct code_index *index;
	uint64_t runtime_addr, time_ns;
	size_t positions; /* later entries do not count */
	struct node *best;
	size_t overlaps;
	bool is_ambiguous;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

static uint64_t link_nodes(struct node *nodes, size_t count)
{
	if (!count)
		return 0;
	struct node *root = &nodes[count / 2];
	uint64_t left = link_nodes(nodes, count / 2), right = link_nodes(root + 1, (count - 1) / 2);
	uint64_t below = left > right ? left : right;
	return root->subtree_end = root->end > below ? root->end : below;
}

static void build_index(struct code_index *index)
{
	index->nodes = xcalloc(index->list.count, sizeof *index->nodes);
	for (size_t i = 0; i < index->list.count; i++) {
		const struct jit_code *code = &index->list.at[i];
		index->nodes[i] = (struct node){.start = code->runtime_addr,
						.end = code->runtime_addr + code->size,
						.position = (uint32_t)i};
	}
	qsort(index->nodes, index->list.count, sizeof *index->nodes, compare_nodes);
	link_nodes(index->nodes, index->list.count);
}

struct jit_names *jit_names_new(struct byte_span perf_map, struct byte_span jitdump)
{
	struct jit_names *names = xcalloc(1, sizeof *names);
	read_perf_map(perf_map, &names->map.list);
	names->dump.is_timed = read_jitdump(jitdump, &names->dump.list);
	if (!names->map.list.count && !names->dump.list.count) {
		free(names);
		return NULL;
	}
	build_index(&names->map);
	build_index(&names->dump);
	return names;
}

void jit_names_free(struct jit_names *names)
{
	vector_free(&names->map.list);
	vector_free(&names->dump.list);
	free(names->map.nodes);
	free(names->dump.nodes);
	string_pool_free(&names->labels);
	vector_free(&names->frames);
	pool_free(&names->pool);
	free(names);
}

static const struct source_frame *frame_of(const struct query *query, struct node *node)
{
	struct jit_names *names = query->names;
	struct byte_span label = query->index->list.at[node->position].name;
	if (node->frame || !label.size)
		return node->frame;
	uint32_t id = intern_bytes(&names->labels, label.data, label.size);
	if (id == names->frames.count) {
		struct source_frame *frame = pool_alloc(&names->pool, sizeof *frame);
		*frame = jit_frame(&names->pool, label);
		*vector_add(&names->frames) = frame;
	}
	return node->frame = names->frames.at[id];
}

static bool is_same_function(const struct source_frame *a, const struct source_frame *b)
{
	return a == b || (a && b && a->line == b->line && !strcmp(a->function, b->function) &&
			  !strcmp(a->file ? a->file : "", b->file ? b->file : ""));
}

static void consider(struct query *query, struct node *node)
{
	const struct code_index *index = query->index;
	query->is_ambiguous |= ++query->overlaps > MAX_OVERLAPS;
	if (node->position >= query->positions ||
	    (index->is_timed && index->list.at[node->position].since_ns > query->time_ns))
		return;
	if (query->best && !index->is_timed)
		query->is_ambiguous |=
			!is_same_function(frame_of(query, node), frame_of(query, query->best));
	if (!query->best || node->position > query->best->position)
		query->best = node;
}

static void search(struct query *query, struct node *nodes, size_t count)
{
	if (!count || query->is_ambiguous || nodes[count / 2].subtree_end <= query->runtime_addr)
		return;
	struct node *root = &nodes[count / 2];
	search(query, nodes, count / 2);
	if (root->start > query->runtime_addr)
		return;
	if (query->runtime_addr < root->end)
		consider(query, root);
	search(query, root + 1, (count - 1) / 2);
}

/* Returns whether any entry covers the address, even if it leaves *frame NULL. */
static bool look_up(struct query query, const struct source_frame **frame)
{
	search(&query, query.index->nodes, query.index->list.count);
	*frame = query.best && !query.is_ambiguous ? frame_of(&query, query.best) : NULL;
	return query.overlaps > 0;
}

bool jit_names_are_timed(const struct jit_names *names)
{
	return names->dump.is_timed;
}

const struct source_frame *jit_names_find(struct jit_names *names, uint64_t runtime_addr,
					  uint64_t time_ns)
{
	const struct source_frame *frame = NULL;
	struct query query = {names, &names->dump, runtime_addr, time_ns, .positions = SIZE_MAX};
	if (look_up(query, &frame))
		return frame;
	for (; names; names = names->parent) {
		query.names = names;
		query.index = &names->map;
		if (look_up(query, &frame))
			break;
		query.positions = names->inherited;
	}
	return frame;
}

void jit_names_inherit(struct jit_names *child, struct jit_names *parent)
{
	if (!child || !parent || !child->map.list.count)
		return;
	for (const struct jit_names *each = parent; each; each = each->parent)
		if (each == child)
			return;
	/* Both go on from the same free address, so from there on the parent's code is its own. */
	const jit_code_list *list = &parent->map.list;
	uint64_t first_own = child->map.list.at[0].runtime_addr;
	size_t count = 0;
	while (count < list->count &&
	       first_own - list->at[count].runtime_addr >= list->at[count].size)
		count++;
	child->parent = parent;
	child->inherited = count;
}
