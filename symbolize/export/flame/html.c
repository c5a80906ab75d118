/* The page: the files in page/ around the data, which page/model.js reads. */
#include <string.h>

#include "export/flame/flamegraph.h"
#include "export/flame/page_data.h"
#include "profile/query/languages.h"
#include "profile/query/lookup.h"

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
      PAGE_FILE("changes.js")
      PAGE_FILE("boxes.js")
      PAGE_FILE("search.js")
      PAGE_FILE("paint.js")
      PAGE_FILE("tooltip.js")
      PAGE_FILE("graph.js")
      PAGE_FILE("timeline.js")
      PAGE_FILE("columns.js")
      PAGE_FILE("table.js")
      PAGE_FILE("keys.js")
      PAGE_FILE("captions.js")
      PAGE_FILE("controls.js")
      PAGE_FILE("theme.js")
      PAGE_FILE("address.js")
      PAGE_FILE("main.js"));
// clang-format on

/* Copies text up to the marker and returns what follows it. */
static const char *copy_until(FILE *out, const char *text, const char *marker)
{
	const char *found = strstr(text, marker);
	fwrite(text, 1, (size_t)(found - text), out);
	return found + strlen(marker);
}

/* Writes the page up to the entries of "profiles", and returns the rest of its text. */
static const char *begin_page(struct json *json, const char *first_event)
{
	const char *rest = copy_until(json->out, flame_page, "/* style */");
	fputs(flame_style, json->out);
	rest = copy_until(json->out, rest, "/* data */");
	json_begin_object(json, NULL);
	json_string(json, "firstEvent", first_event);
	json_begin_array(json, "profiles");
	return rest;
}

static void add_tree(struct json *json, struct flame_tree tree, const struct flame_origin *origin)
{
	flame_write_data(json, &tree, origin);
	flame_tree_free(&tree);
}

static void end_page(struct json *json, const char *rest)
{
	json_end_array(json);
	json_end_object(json);
	rest = copy_until(json->out, rest, "/* script */");
	fputs(flame_script, json->out);
	fputs(rest, json->out);
}

void flamegraph_html_options(struct profile_options *options)
{
	const char *event = options->event ? options->event : "";
	/* The page works these two out from the blocks, for any range. */
	if (!strcmp(event, EVENT_ALLOC_LIVE) || !strcmp(event, EVENT_ALLOC_PEAK))
		options->event = EVENT_ALLOC;
	options->with_blocks = true;
	options->locks = LOCKS_AWAITED;
	/* --fold applies after --frames, so it must see the frames that were asked for. */
	if (!is_listed(options->fold))
		options->frames = FRAMES_ALL;
}

static struct flame_tree tree_with_views(const struct profile *profile,
					 const struct profile_options *options)
{
	AUTO_FREE bool *focused = NULL;
	if (profile_languages(profile) &&
	    (!is_listed(options->fold) || options->frames == FRAMES_FOLDED)) {
		focused = xcalloc(profile->functions.count, sizeof *focused);
		for (const char *const *each = options->focus; is_listed(each); each++)
			error_free(profile_match_functions(profile, *each, focused));
	}
	return flame_tree_of_profile(profile, true, focused);
}

void flamegraph_write_html(FILE *out, const struct profile *const *profiles, size_t count,
			   const struct flame_origin *origin)
{
	struct json json = {.out = out};
	const char *asked = origin->options->event;
	const char *rest = begin_page(&json, asked ? asked : profiles[0]->event);
	for (size_t i = 0; i < count; i++)
		add_tree(&json, tree_with_views(profiles[i], origin->options), origin);
	end_page(&json, rest);
}

void flamegraph_write_diff_html(FILE *out, const struct comparison *comparison,
				const struct flame_origin *origin)
{
	struct json json = {.out = out};
	const char *rest = begin_page(&json, comparison->profiles[AFTER]->event);
	add_tree(&json, flame_tree_of_comparison(comparison, true), origin);
	end_page(&json, rest);
}
