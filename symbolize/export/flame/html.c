/* The page: the files in page/ around the data, which page/model.js reads. */
#include <string.h>

#include "export/flame/flamegraph.h"
#include "export/flame/label.h"
#include "export/flame/timeline.h"
#include "profile/query/languages.h"
#include "profile/query/lookup.h"
#include "profile/units.h"

#define PAGE_FILE(name) ".incbin \"symbolize/export/flame/page/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");              \
	extern const char symbol[] __attribute__((visibility("hidden")))

// clang-format off
EMBED(flame_page, PAGE_FILE("page.html"));
EMBED(flame_style, PAGE_FILE("page.css"));
EMBED(flame_script,
      PAGE_FILE("text.js")
      PAGE_FILE("model.js")
      PAGE_FILE("samples.js")
      PAGE_FILE("heap.js")
      PAGE_FILE("boxes.js")
      PAGE_FILE("search.js")
      PAGE_FILE("paint.js")
      PAGE_FILE("tooltip.js")
      PAGE_FILE("graph.js")
      PAGE_FILE("timeline.js")
      PAGE_FILE("table.js")
      PAGE_FILE("keys.js")
      PAGE_FILE("controls.js")
      PAGE_FILE("address.js")
      PAGE_FILE("main.js"));
// clang-format on

static void write_functions(struct json *json, const struct flame_tree *tree)
{
	json_begin_array(json, "groups");
	for (size_t i = 0; i < tree->groups.count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", tree->groups.at[i].name);
		json_int(json, "hue", tree->groups.at[i].hue);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "functions");
	for (size_t i = 0; i < tree->functions.count; i++) {
		const char *name = tree->functions.at[i].name;
		AUTO_FREE char *brief = brief_name(name);
		json_string(json, NULL, name);
		json_string(json, NULL, strcmp(brief, name) ? brief : "");
		json_uint(json, NULL, tree->functions.at[i].group);
	}
	json_end_array(json);
}

static void write_stacks(struct json *json, const struct flame_tree *tree)
{
	json_begin_array(json, "files");
	for (size_t i = 0; i < tree->files.strings.count; i++)
		json_string(json, NULL, tree->files.strings.at[i].text);
	json_end_array(json);
	json_begin_array(json, "frames");
	for (size_t i = 0; i < tree->frames.count; i++) {
		const struct flame_frame *frame = &tree->frames.at[i];
		json_uint(json, NULL, frame->function);
		json_uint(json, NULL, frame->file);
		json_uint(json, NULL, frame->line);
		json_uint(json, NULL, frame->inlined);
	}
	json_end_array(json);
	json_begin_array(json, "nodes");
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct flame_node *node = &tree->nodes.at[i];
		json_uint(json, NULL, node->parent == PROFILE_NONE ? i + 1 : i - node->parent);
		json_uint(json, NULL, node->frame);
	}
	json_end_array(json);
}

static void write_frame_views(struct json *json, const struct flame_tree *tree,
			      enum profile_frames first)
{
	json_string(json, "firstView", flame_frames_name(first));
	json_begin_object(json, "views");
	for (enum profile_frames frames = 0; frames < FRAMES_ALL; frames++) {
		json_begin_array(json, flame_frames_name(frames));
		for (size_t i = 0; i < tree->recorded_nodes; i++)
			json_uint(json, NULL, tree->shown_as[frames][i]);
		json_end_array(json);
	}
	json_end_object(json);
}

static void write_side(struct json *json, const char *key, const struct flame_tree *tree,
		       enum side side)
{
	json_begin_object(json, key);
	json_uint(json, "runs", tree->comparison->runs[side]);
	json_begin_array(json, "self");
	for (size_t i = 0; i < tree->nodes.count; i++)
		json_uint(json, NULL, tree->nodes.at[i].self[side]);
	json_end_array(json);
	json_end_object(json);
}

static void write_margins(struct json *json, const char *key, const struct change *changes,
			  size_t count)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < count; i++) {
		json_double(json, NULL, changes[i].drift);
		json_double(json, NULL, changes[i].noise);
	}
	json_end_array(json);
}

static void write_comparison(struct json *json, const struct flame_tree *tree)
{
	const struct comparison *comparison = tree->comparison;
	json_begin_object(json, "diff");
	write_side(json, "before", tree, BEFORE);
	write_side(json, "after", tree, AFTER);
	json_double(json, "drift", comparison->drift);
	json_double(json, "grain", comparison->grain);
	write_margins(json, "whole", &comparison->whole, 1);
	write_margins(json, "self", comparison->self, tree->functions.count);
	write_margins(json, "total", comparison->total, tree->functions.count);
	json_end_object(json);
}

/* The page travels to people who never saw the terminal. */
static void write_warnings(struct json *json, const struct profile *profile)
{
	for (size_t i = 0; i < profile->notices.count; i++) {
		const struct notice *notice = &profile->notices.at[i];
		if (!notice->is_warning)
			continue;
		AUTO_FREE char *message = notice_message(notice);
		json_begin_object(json, NULL);
		json_string(json, "message", message);
		json_string(json, "remedy", notice->text->remedy);
		json_end_object(json);
	}
}

static void write_data(FILE *out, const struct flame_tree *tree, const struct flame_origin *origin)
{
	AUTO_FREE char *filters = flame_filters(origin, tree->profile, !tree->recorded_nodes),
		       *sides = flame_sides(origin);
	struct json json = {.out = out};
	json_begin_object(&json, NULL);
	json_string(&json, "title", flame_title(tree));
	json_string(&json, "filters", filters);
	json_string(&json, "sides", sides);
	json_string(&json, "event", tree->profile->event);
	json_string(&json, "unit", unit_name(tree->profile->unit));
	json_uint(&json, "total", tree->profile->total_weight);
	json_uint(&json, "samples", tree->profile->sample_count);
	json_uint(&json, "recordedMs", tree->profile->start_realtime_ns / 1000000);
	json_begin_array(&json, "warnings");
	if (tree->comparison)
		write_warnings(&json, tree->comparison->profiles[BEFORE]);
	write_warnings(&json, tree->profile);
	json_end_array(&json);
	write_functions(&json, tree);
	write_stacks(&json, tree);
	if (tree->recorded_nodes)
		write_frame_views(&json, tree, origin->options->frames);
	if (tree->comparison) {
		write_comparison(&json, tree);
	} else {
		flame_write_timeline(&json, tree);
	}
	json_end_object(&json);
}

/* Copies text up to the marker and returns what follows it. */
static const char *copy_until(FILE *out, const char *text, const char *marker)
{
	const char *found = strstr(text, marker);
	fwrite(text, 1, (size_t)(found - text), out);
	return found + strlen(marker);
}

static void write_page(FILE *out, struct flame_tree tree, const struct flame_origin *origin)
{
	const char *rest = copy_until(out, flame_page, "/* style */");
	fputs(flame_style, out);
	rest = copy_until(out, rest, "/* data */");
	write_data(out, &tree, origin);
	rest = copy_until(out, rest, "/* script */");
	fputs(flame_script, out);
	fputs(rest, out);
	flame_tree_free(&tree);
}

/* --fold applies after --frames, so the views cannot be worked out from a folded profile. */
static bool offers_frame_views(const struct profile_options *options)
{
	return !is_listed(options->fold);
}

void flamegraph_html_options(struct profile_options *options)
{
	options->with_blocks = true;
	if (offers_frame_views(options))
		options->frames = FRAMES_ALL;
}

void flamegraph_write_html(FILE *out, const struct profile *profile,
			   const struct flame_origin *origin)
{
	AUTO_FREE bool *focused = NULL;
	if (offers_frame_views(origin->options) && profile_languages(profile)) {
		focused = xcalloc(profile->functions.count, sizeof *focused);
		for (const char *const *each = origin->options->focus; is_listed(each); each++)
			error_free(profile_match_functions(profile, *each, focused));
	}
	write_page(out, flame_tree_of_profile(profile, true, focused), origin);
}

void flamegraph_write_diff_html(FILE *out, const struct comparison *comparison,
				const struct flame_origin *origin)
{
	write_page(out, flame_tree_of_comparison(comparison, true), origin);
}
