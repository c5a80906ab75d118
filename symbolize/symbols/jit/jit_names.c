#include "symbols/jit/jit_names.h"

#include "base/intern.h"
#include "symbols/jit/jit_code.h"
#include "symbols/jit/jit_frame.h"
#include "symbols/jit/v8_lines.h"

/* Bounds a look-up in a list of endlessly overlapping entries, which then gives no name. */
enum { MAX_OVERLAPS = 1 << 10 };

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
	bool has_overlaps;
};

struct jit_names {
	struct code_index dump, map;
	uint64_t dump_cut_ns; /* after which the jitdump lacks records; UINT64_MAX if it is whole */
	struct jit_names *parent;
	size_t inherited; /* how many of the parent's map entries came before the fork */
	struct string_pool labels;
	VECTOR(const struct source_frame *) frames; /* by label */
	struct pool pool;
};

/* The entries that cover one address. */
struct query {
	struct jit_names *names;
	struct code_index *index;
	uint64_t runtime_addr;
	size_t positions; /* later entries do not count */
	size_t count;
	struct node *found[MAX_OVERLAPS];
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
	for (size_t i = 1; i < index->list.count; i++)
		index->has_overlaps |= index->nodes[i].start < index->nodes[i - 1].end;
}

struct jit_names *jit_names_new(struct jit_files files)
{
	struct jit_names *names = xcalloc(1, sizeof *names);
	jit_code_list *dumped = &names->dump.list;
	read_perf_map(files.perf_map, files.map_times, &names->map.list);
	bool is_cut = !read_jitdump(files.jitdump, dumped) && dumped->count;
	names->dump_cut_ns = is_cut ? dumped->at[dumped->count - 1].latest_ns : UINT64_MAX;
	if (!names->map.list.count && !names->dump.list.count) {
		free(names);
		return NULL;
	}
	build_index(&names->map);
	build_index(&names->dump);
	return names;
}

void jit_names_shift_dump(struct jit_names *names, int64_t offset_ms)
{
	uint64_t offset_ns = (uint64_t)offset_ms * 1000000;
	for (size_t i = 0; i < names->dump.list.count; i++) {
		struct jit_code *code = &names->dump.list.at[i];
		if (code->latest_ns != UINT64_MAX)
			code->earliest_ns = code->latest_ns -= offset_ns;
	}
	if (names->dump_cut_ns != UINT64_MAX)
		names->dump_cut_ns -= offset_ns;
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

static void search(struct query *query, struct node *nodes, size_t count)
{
	if (!count || nodes[count / 2].subtree_end <= query->runtime_addr)
		return;
	struct node *root = &nodes[count / 2];
	search(query, nodes, count / 2);
	if (root->start > query->runtime_addr || query->count == MAX_OVERLAPS)
		return;
	if (query->runtime_addr < root->end && root->position < query->positions)
		query->found[query->count++] = root;
	search(query, root + 1, (count - 1) / 2);
}

static const struct jit_code *code_of(const struct query *query, const struct node *node)
{
	return &query->index->list.at[node->position];
}

/* The last entry that had surely appeared by then; NULL if none had. */
static struct node *last_before(const struct query *query, uint64_t time_ns)
{
	struct node *chosen = NULL;
	for (struct node *const *each = query->found; each < query->found + query->count; each++)
		if (code_of(query, *each)->latest_ns <= time_ns &&
		    (!chosen || (*each)->position > chosen->position))
			chosen = *each;
	return chosen;
}

/* That one, unless one that may have appeared differs. */
static const struct source_frame *choose(const struct query *query, uint64_t time_ns)
{
	struct node *chosen = last_before(query, time_ns);
	uint32_t first_later = chosen ? chosen->position + 1 : 0;
	for (struct node *const *each = query->found; each < query->found + query->count; each++) {
		if ((*each)->position < first_later || code_of(query, *each)->earliest_ns > time_ns)
			continue;
		if (chosen && !is_same_function(frame_of(query, *each), frame_of(query, chosen)))
			return NULL;
		chosen = *each;
	}
	return chosen ? frame_of(query, chosen) : NULL;
}

/* Returns whether any entry covers the address, even if it leaves *frame NULL. */
static bool look_up(struct query *query, struct code_index *index, uint64_t time_ns,
		    const struct source_frame **frame)
{
	query->index = index;
	query->count = 0;
	search(query, index->nodes, index->list.count);
	*frame = NULL;
	/* A JVM lists its code only at exit, so a map's times serve only to tell overlapping
	 * entries apart. */
	if (query->count == 1 && index == &query->names->map)
		*frame = frame_of(query, query->found[0]);
	else if (query->count < MAX_OVERLAPS)
		*frame = choose(query, time_ns);
	return query->count > 0;
}

bool jit_names_are_timed(const struct jit_names *names)
{
	const jit_code_list *mapped = &names->map.list;
	return names->dump.list.count ||
	       (names->map.has_overlaps && mapped->at[0].latest_ns != UINT64_MAX);
}

bool jit_names_vary_at(struct jit_names *names, uint64_t runtime_addr)
{
	struct query query = {names, .runtime_addr = runtime_addr, .positions = SIZE_MAX};
	const struct source_frame *frame;
	look_up(&query, &names->dump, 0, &frame);
	size_t dumped = query.count;
	look_up(&query, &names->map, 0, &frame);
	return jit_names_are_timed(names) && (dumped > 1 || query.count > 1);
}

const struct source_frame *jit_names_find(struct jit_names *names, uint64_t runtime_addr,
					  uint64_t time_ns)
{
	const struct source_frame *frame = NULL;
	struct query query; /* not zeroed: it is large */
	query.names = names;
	query.runtime_addr = runtime_addr;
	query.positions = SIZE_MAX;
	/* V8 buffers its jitdump but not its map, which so knows more of a killed process's end. */
	bool prefers_map = time_ns > names->dump_cut_ns;
	if (look_up(&query, prefers_map ? &names->map : &names->dump, time_ns, &frame) ||
	    look_up(&query, prefers_map ? &names->dump : &names->map, time_ns, &frame))
		return frame;
	for (; names->parent; names = names->parent) {
		query.positions = names->inherited;
		query.names = names->parent;
		if (look_up(&query, &names->parent->map, time_ns, &frame))
			break;
	}
	return frame;
}

uint32_t jit_names_line(struct jit_names *names, uint64_t runtime_addr, uint64_t time_ns)
{
	if (!names->dump.list.count || time_ns > names->dump_cut_ns)
		return 0;
	struct query query = {names, .runtime_addr = runtime_addr, .positions = SIZE_MAX};
	const struct source_frame *frame;
	look_up(&query, &names->dump, time_ns, &frame);
	const struct node *node = frame && frame->file ? last_before(&query, time_ns) : NULL;
	const struct jit_code *code = node ? code_of(&query, node) : NULL;
	return code ? v8_line_at(code->lines, code->runtime_addr, code->size, frame->file,
				 runtime_addr)
		    : 0;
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
