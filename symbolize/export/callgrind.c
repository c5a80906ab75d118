#include "export/callgrind.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/intern.h"

#define UNKNOWN_NAME "???"

/*
 * Readers take a function's inclusive cost from the calls to it, if it has any. This one calls
 * every outermost frame, since those may have other callers too, as clone has.
 */
#define ROOT_NAME "[all]"

/* What one frame spent by itself, or in one callee. */
struct cost {
	uint32_t function, frame; /* PROFILE_NONE for the root */
	uint32_t callee;	  /* PROFILE_NONE for its own cost */
	uint64_t weight, count;
};

struct writer {
	FILE *out;
	const struct profile *profile;
	VECTOR(struct cost) costs;
	struct intmap cost_places;
	struct string_pool objects, files, functions;
};

static void add_cost(struct writer *writer, uint32_t frame, uint32_t callee, uint64_t weight,
		     uint64_t count)
{
	uint32_t *place = intmap_slot(&writer->cost_places, pair_key(frame, callee));
	if (*place == INTMAP_NONE) {
		*place = (uint32_t)writer->costs.count;
		uint32_t function =
			frame == PROFILE_NONE ? frame : writer->profile->frames.at[frame].function;
		*vector_add(&writer->costs) = (struct cost){function, frame, callee, 0, 0};
	}
	writer->costs.at[*place].weight += weight;
	writer->costs.at[*place].count += count;
}

struct subtree {
	uint64_t weight, count;
	uint32_t first_child, next_sibling; /* 0 if none: node 0 is nobody's child */
};

static struct subtree *link_subtrees(const struct profile *profile)
{
	struct subtree *trees = xcalloc(profile->nodes.count, sizeof *trees);
	for (uint32_t i = (uint32_t)profile->nodes.count; i--;) {
		const struct profile_node *node = &profile->nodes.at[i];
		trees[i].weight += node_self(profile, i).weight;
		trees[i].count += node_self(profile, i).count;
		if (node->parent == PROFILE_NONE)
			continue;
		trees[node->parent].weight += trees[i].weight;
		trees[node->parent].count += trees[i].count;
		trees[i].next_sibling = trees[node->parent].first_child;
		trees[node->parent].first_child = i;
	}
	return trees;
}

/* A recursive call gets no cost: the outermost call of that function already has it. */
static void collect_tree(struct writer *writer, struct subtree *trees, uint32_t *active_calls,
			 uint32_t root)
{
	const struct profile_node *nodes = writer->profile->nodes.at;
	const struct profile_frame *frames = writer->profile->frames.at;
	for (uint32_t i = root;;) {
		const struct profile_node *node = &nodes[i];
		uint32_t function = frames[node->frame].function;
		add_cost(writer, i == root ? PROFILE_NONE : nodes[node->parent].frame, function,
			 active_calls[function]++ ? 0 : trees[i].weight, trees[i].count);
		if (node_self(writer->profile, i).weight)
			add_cost(writer, node->frame, PROFILE_NONE,
				 node_self(writer->profile, i).weight, 0);
		uint32_t next = trees[i].first_child;
		for (; !next; i = nodes[i].parent) {
			active_calls[frames[nodes[i].frame].function]--;
			if (i == root)
				return;
			next = trees[i].next_sibling;
		}
		i = next;
	}
}

static int compare_costs(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;
	if (a->function != b->function)
		return a->function < b->function ? -1 : 1;
	if (a->frame != b->frame)
		return a->frame < b->frame ? -1 : 1;
	return (a->callee > b->callee) - (a->callee < b->callee);
}

static void collect_costs(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	AUTO_FREE struct subtree *trees = link_subtrees(profile);
	AUTO_FREE uint32_t *active_calls = xcalloc(profile->functions.count, sizeof *active_calls);
	for (uint32_t i = 0; i < profile->nodes.count; i++)
		if (profile->nodes.at[i].parent == PROFILE_NONE)
			collect_tree(writer, trees, active_calls, i);
	intmap_free(&writer->cost_places);
	if (writer->costs.count)
		qsort(writer->costs.at, writer->costs.count, sizeof(struct cost), compare_costs);
}

/* A name is spelled out once and then goes by its number, so even "(1) x" is no trouble. */
static void write_name(FILE *out, const char *key, struct string_pool *known, const char *raw)
{
	if (!raw || !raw[strspn(raw, " ")])
		raw = UNKNOWN_NAME;
	size_t count = known->strings.count;
	uint32_t id = intern_id(known, raw);
	fprintf(out, "%s=(%u)", key, id + 1);
	if (id == count) {
		putc(' ', out);
		put_text(out, raw);
	}
	putc('\n', out);
}

static const struct profile_function *function_at(const struct profile *profile, uint32_t index)
{
	static const struct profile_function root = {.name = ROOT_NAME, .module = PROFILE_NONE};
	return index == PROFILE_NONE ? &root : &profile->functions.at[index];
}

static void write_function(struct writer *writer, uint32_t index, bool is_callee)
{
	const struct profile_function *function = function_at(writer->profile, index);
	const char *path = NULL;
	if (function->module != PROFILE_NONE)
		path = writer->profile->modules.at[function->module].identity.path;
	write_name(writer->out, is_callee ? "cob" : "ob", &writer->objects, path);
	write_name(writer->out, is_callee ? "cfi" : "fl", &writer->files, function->file);
	write_name(writer->out, is_callee ? "cfn" : "fn", &writer->functions,
		   function_label(function));
}

static void write_costs(struct writer *writer)
{
	static const struct profile_frame root_frame;
	const struct profile *profile = writer->profile;
	const char *current_file = NULL;
	for (size_t i = 0; i < writer->costs.count; i++) {
		const struct cost *cost = &writer->costs.at[i];
		const struct profile_frame *frame = cost->frame == PROFILE_NONE
							    ? &root_frame
							    : &profile->frames.at[cost->frame];
		if (!i || cost->function != cost[-1].function) {
			putc('\n', writer->out);
			write_function(writer, cost->function, false);
			current_file = function_at(profile, cost->function)->file;
		}
		if (frame->file && (!current_file || strcmp(frame->file, current_file)))
			write_name(writer->out, "fi", &writer->files, current_file = frame->file);
		if (cost->callee != PROFILE_NONE) {
			write_function(writer, cost->callee, true);
			/* With a count of 0, readers take the next line for the caller's own. */
			fprintf(writer->out, "calls=%" PRIu64 " 0 0\n",
				cost->count ? cost->count : 1);
		}
		fprintf(writer->out, "0x%" PRIx64 " %u %" PRIu64 "\n", frame->address, frame->line,
			cost->weight);
	}
}

/* The grammar allows only letters and digits: cpu in nanoseconds becomes CpuNs. */
static void write_event_name(FILE *out, const struct profile *profile)
{
	static const char *const units[] = {
		[LOG_UNIT_NS] = "Ns", [LOG_UNIT_COUNT] = "", [LOG_UNIT_BYTES] = "Bytes"};
	const unsigned char *name = (const unsigned char *)profile->event;
	if (!isalpha(*name))
		fputs("Event", out);
	for (size_t i = 0; name[i]; i++)
		if (isalnum(name[i]))
			putc(i && isalnum(name[i - 1]) ? name[i] : toupper(name[i]), out);
	fputs(units[profile->unit], out);
}

static void write_header(FILE *out, const struct profile *profile)
{
	fputs("# callgrind format\nversion: 1\ncreator: psym\n", out);
	if (profile->processes.count) {
		fprintf(out, "pid: %u\ncmd: ", profile->processes.at[0].pid);
		put_text(out, profile->processes.at[0].command);
		putc('\n', out);
	}
	fputs("positions: instr line\nevents: ", out);
	write_event_name(out, profile);
	fprintf(out, "\nsummary: %" PRIu64 "\n", profile->total_weight);
}

void callgrind_write(FILE *out, const struct profile *profile)
{
	struct writer writer = {.out = out, .profile = profile};
	collect_costs(&writer);
	write_header(out, profile);
	write_costs(&writer);
	fprintf(out, "\ntotals: %" PRIu64 "\n", profile->total_weight);
	vector_free(&writer.costs);
	string_pool_free(&writer.objects);
	string_pool_free(&writer.files);
	string_pool_free(&writer.functions);
}
