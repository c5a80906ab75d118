#include "export/folded.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"

/* A stack of names: the profile's nodes differ by address too. */
struct line {
	uint32_t parent, name;
	uint64_t weight;
};

struct folding {
	struct string_pool names;
	VECTOR(struct line) lines;
};

/* The format has no escape for its separator. */
static uint32_t folded_name(struct string_pool *names, const char *raw)
{
	AUTO_FREE char *text = escaped_text(raw);
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	/* flamegraph.pl would take the number in "Worker 12" for a second weight. */
	char *space = strrchr(text, ' ');
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	return intern_id(names, *text ? text : "[unknown]");
}

static void fold(struct folding *folding, const struct profile *profile)
{
	AUTO_FREE uint32_t *names = xcalloc(profile->functions.count, sizeof *names);
	for (size_t i = 0; i < profile->functions.count; i++)
		names[i] = folded_name(&folding->names, function_label(&profile->functions.at[i]));
	AUTO_FREE uint32_t *lines = xcalloc(profile->nodes.count, sizeof *lines);
	struct intmap by_edge = {0};
	for (size_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		struct line line = {node->parent == PROFILE_NONE ? node->parent
								 : lines[node->parent],
				    names[profile->frames.at[node->frame].function], 0};
		uint32_t *index = intmap_slot(&by_edge, pair_key(line.parent, line.name));
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)folding->lines.count;
			*vector_add(&folding->lines) = line;
		}
		lines[i] = *index;
		assert(folding->lines.at);
		folding->lines.at[*index].weight += node_self(profile, i).weight;
	}
	intmap_free(&by_edge);
}

void folded_write(FILE *out, const struct profile *profile)
{
	struct folding folding = {0};
	fold(&folding, profile);
	const struct line *lines = folding.lines.at;
	VECTOR(uint32_t) path = {0};
	/* Rounding the running sum keeps the total exact. */
	uint64_t divisor = profile->unit == LOG_UNIT_NS ? 1000 : 1, sum = divisor / 2;
	for (uint32_t i = 0; i < folding.lines.count; i++) {
		uint64_t weight = (sum + lines[i].weight) / divisor - sum / divisor;
		sum += lines[i].weight;
		for (uint32_t at = i; weight && at != PROFILE_NONE; at = lines[at].parent)
			*vector_add(&path) = lines[at].name;
		while (path.count) {
			const struct interned *name =
				&folding.names.strings.at[path.at[--path.count]];
			fwrite_unlocked(name->text, 1, name->size, out);
			putc_unlocked(path.count ? ';' : ' ', out);
		}
		if (weight)
			fprintf(out, "%" PRIu64 "\n", weight);
	}
	vector_free(&path);
	vector_free(&folding.lines);
	string_pool_free(&folding.names);
}
