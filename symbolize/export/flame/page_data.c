#include "export/flame/page_data.h"

#include <string.h>

#include "export/flame/label.h"
#include "export/flame/timeline.h"
#include "profile/query/idle.h"
#include "profile/query/totals.h"
#include "profile/units.h"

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

/* For each function, how the report ranks it. */
static void write_ranking(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "ranking");
	for (size_t i = 0; i < profile->functions.count; i++) {
		json_uint(json, NULL, function_is_ranked(&profile->functions.at[i]));
		json_uint(json, NULL, function_charge(&profile->functions.at[i]));
	}
	json_end_array(json);
}

/* As in the report, the program's language leads unless other frames were asked for. */
static void write_frame_views(struct json *json, const struct flame_tree *tree,
			      const struct profile_options *options)
{
	json_string(json, "firstView",
		    flame_frames_name(options->frames == FRAMES_FOLDED ? FRAMES_LANGUAGE
								       : options->frames));
	json_begin_object(json, "views");
	bool has_all_frames = !is_listed(options->fold);
	if (has_all_frames)
		json_null(json, flame_frames_name(FRAMES_ALL));
	for (enum profile_frames frames = 0; frames < FRAMES_ALL; frames++) {
		if (frames == FRAMES_NATIVE && !has_all_frames)
			continue;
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

static void write_changes(struct json *json, const char *key, const struct change *changes,
			  size_t count)
{
	AUTO_FREE uint32_t *order = changes_order(changes, count);
	json_begin_array(json, key);
	for (size_t i = 0; i < count; i++) {
		const struct change *change = &changes[order[i]];
		json_uint(json, NULL, order[i]);
		json_double(json, NULL, change->before);
		json_double(json, NULL, change->after);
		json_double(json, NULL, change->noise);
		json_uint(json, NULL, change->verdict);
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
	json_begin_object(json, "changes");
	write_changes(json, "whole", &comparison->whole, 1);
	write_changes(json, "charged", comparison->charged, tree->functions.count);
	write_changes(json, "self", comparison->self, tree->functions.count);
	write_changes(json, "total", comparison->total, tree->functions.count);
	json_end_object(json);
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

void flame_write_data(struct json *json, const struct flame_tree *tree,
		      const struct flame_origin *origin)
{
	AUTO_FREE char *filters = flame_filters(origin, tree->profile, !tree->recorded_nodes),
		       *sides = flame_sides(origin);
	json_begin_object(json, NULL);
	json_string(json, "title", flame_title(tree));
	json_string(json, "filters", filters);
	json_string(json, "sides", sides);
	json_string(json, "event", tree->profile->event);
	json_string(json, "unit", unit_name(tree->profile->unit));
	json_uint(json, "total", tree->profile->total_weight);
	json_uint(json, "samples", tree->profile->sample_count);
	json_uint(json, "recordedMs", tree->profile->start_realtime_ns / 1000000);
	json_begin_array(json, "warnings");
	if (tree->comparison)
		write_warnings(json, tree->comparison->profiles[BEFORE]);
	write_warnings(json, tree->profile);
	json_end_array(json);
	write_functions(json, tree);
	write_stacks(json, tree);
	if (tree->recorded_nodes)
		write_frame_views(json, tree, origin->options);
	if (tree->comparison) {
		write_comparison(json, tree);
	} else {
		const struct profile_options *options = origin->options;
		json_bool(json, "countsIdle", asks_for_idle(options));
		write_ranking(json, tree->profile);
		flame_write_timeline(json, tree,
				     options->event && !strcmp(options->event, EVENT_ALLOC_PEAK));
	}
	json_end_object(json);
}
