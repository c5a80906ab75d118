/* The static picture. It has no script, so that sites which forbid them still show it. */
#include <math.h>

#include "base/escape.h"
#include "export/flame/colour.h"
#include "export/flame/flamegraph.h"
#include "export/flame/label.h"
#include "export/flame/tree.h"
#include "profile/units.h"

enum { WIDTH = 1200, MARGIN = 12, HEADER = 56, FOOTER = 34, ROW = 17, PADDING = 3 };
enum { TITLE_COLUMNS = 125 };
static const double character_width = 6.7, narrowest_box = 1;

struct box {
	double weight[SIDES]; /* per run */
	double x, width;
	double next_x; /* where its next child goes */
	unsigned depth;
};

struct picture {
	FILE *out;
	struct flame_tree tree;
	struct box root, *boxes; /* one for each node */
	unsigned rows;
};

static const struct flame_function *function_at(const struct flame_tree *tree, uint32_t node)
{
	return &tree->functions.at[tree->frames.at[tree->nodes.at[node].frame].function];
}

static struct box *parent_box(struct picture *picture, uint32_t node)
{
	uint32_t parent = picture->tree.nodes.at[node].parent;
	return parent == PROFILE_NONE ? &picture->root : &picture->boxes[parent];
}

static double both_sides(const struct box *box)
{
	return box->weight[BEFORE] + box->weight[AFTER];
}

static void weigh_boxes(struct picture *picture)
{
	const struct flame_tree *tree = &picture->tree;
	for (enum side side = BEFORE; side < SIDES; side++) {
		double runs = tree->comparison ? (double)tree->comparison->runs[side] : 1;
		for (uint32_t i = tree->nodes.count; i--;) {
			picture->boxes[i].weight[side] +=
				(double)tree->nodes.at[i].self[side] / runs;
			parent_box(picture, i)->weight[side] += picture->boxes[i].weight[side];
		}
	}
}

/* Parents before their children, and siblings from the heaviest to the lightest. */
static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct picture *picture = context;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	double a = both_sides(&picture->boxes[i]), b = both_sides(&picture->boxes[j]);
	return a != b ? (a < b) - (a > b) : (i > j) - (i < j);
}

/* Returns the nodes that are wide enough to see, ending in PROFILE_NONE. */
static uint32_t *place_boxes(struct picture *picture)
{
	struct box *root = &picture->root;
	root->x = root->next_x = MARGIN;
	root->width = WIDTH - 2 * MARGIN;
	picture->rows = 1;
	uint32_t *visible = xcalloc(picture->tree.nodes.count + 1, sizeof *visible), count = 0;
	for (uint32_t i = 0; i < picture->tree.nodes.count; i++) {
		struct box *box = &picture->boxes[i];
		box->width = root->width * both_sides(box) / both_sides(root);
		if (box->width >= narrowest_box)
			visible[count++] = i;
	}
	qsort_r(visible, count, sizeof *visible, compare_nodes, picture);
	for (uint32_t i = 0; i < count; i++) {
		struct box *box = &picture->boxes[visible[i]];
		struct box *parent = parent_box(picture, visible[i]);
		box->x = box->next_x = parent->next_x;
		box->depth = parent->depth + 1;
		parent->next_x += box->width;
		picture->rows = box->depth >= picture->rows ? box->depth + 1 : picture->rows;
	}
	visible[count] = PROFILE_NONE;
	return visible;
}

/* The box's share of the profile, or its relative change; "" if there is none. */
static struct amount figure_of(const struct picture *picture, const struct box *box)
{
	double before = box->weight[BEFORE], after = box->weight[AFTER];
	struct amount figure = {0};
	if (picture->tree.comparison && before > 0)
		snprintf(figure.text, sizeof figure.text, "%+.1f%%",
			 100 * (after - before) / before);
	else if (!picture->tree.comparison && box != &picture->root)
		snprintf(figure.text, sizeof figure.text, "%.1f%%",
			 100 * after / picture->root.weight[AFTER]);
	return figure;
}

static void put_weights(const struct picture *picture, const struct box *box)
{
	enum log_unit unit = picture->tree.profile->unit;
	struct amount figure = figure_of(picture, box);
	if (picture->tree.comparison)
		fprintf(picture->out, "%s → ", amount(unit, llround(box->weight[BEFORE])).text);
	fprintf(picture->out, "%s%s%s", amount(unit, llround(box->weight[AFTER])).text,
		*figure.text ? ", " : "", figure.text);
}

static void draw_label(const struct picture *picture, const struct box *box, const char *name)
{
	double columns = (box->width - 2 * PADDING) / character_width;
	if (columns < 3)
		return;
	unsigned y = HEADER + (box->depth + 1) * ROW - 5;
	AUTO_FREE char *label = fitted_name(name, (size_t)columns);
	fprintf(picture->out, "<text x=\"%.1f\" y=\"%u\">", box->x + PADDING, y);
	put_html(picture->out, label);
	fputs("</text>", picture->out);
	struct amount figure = figure_of(picture, box);
	if ((double)(text_width(label) + text_width(figure.text) + 2) <= columns)
		fprintf(picture->out,
			"<text x=\"%.1f\" y=\"%u\" text-anchor=\"end\" opacity=\".65\">%s</text>",
			box->x + box->width - PADDING - 1, y, figure.text);
}

/* `whole` is the change of the box's function, or NULL in a graph of one profile. */
static void draw_box(const struct picture *picture, const struct box *box, const char *name,
		     int hue, const struct change *whole)
{
	FILE *out = picture->out;
	uint32_t colour = flame_function_colour(hue, name);
	fputs("<g><title>", out);
	put_html(out, name);
	fputs(" (", out);
	put_weights(picture, box);
	if (whole) {
		struct change change = change_of_part(picture->tree.comparison, whole,
						      box->weight[BEFORE], box->weight[AFTER]);
		/* No box shows a change that psym diff calls noise. */
		if (whole->verdict == WITHIN_NOISE)
			change.verdict = WITHIN_NOISE;
		colour = flame_change_colour(&change);
		fputs(change.verdict == WITHIN_NOISE ? ", within noise" : "", out);
	}
	unsigned y = HEADER + box->depth * ROW;
	fprintf(out,
		")</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" "
		"fill=\"#%06x\"/>",
		box->x, y, box->width > 2 ? box->width - 0.7 : box->width, ROW - 1, colour);
	draw_label(picture, box, name);
	fputs("</g>\n", out);
}

static void draw_header(const struct picture *picture, const struct flame_origin *origin)
{
	FILE *out = picture->out;
	unsigned height = HEADER + picture->rows * ROW + FOOTER;
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" font-size=\"11\" fill=\"#1d2330\" "
		"font-family=\"ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace\">\n"
		"<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"25\" font-size=\"15\" font-weight=\"bold\">",
		WIDTH, height, WIDTH, height, MARGIN);
	AUTO_FREE char *title = shortened_text(flame_title(&picture->tree), TITLE_COLUMNS);
	put_html(out, title);
	fprintf(out, "</text>\n<text x=\"%d\" y=\"44\" fill=\"#626b7d\">", MARGIN);
	put_html(out, picture->tree.profile->event);
	fputs(": ", out);
	put_weights(picture, &picture->root);
	AUTO_FREE char *sides = flame_sides(origin);
	AUTO_FREE char *filters = flame_filters(origin, picture->tree.profile, true);
	AUTO_FREE char *rest = xformat("%s%s%s%s", *sides ? " · " : "", sides,
				       *filters ? " · filtered by " : "", filters);
	AUTO_FREE char *shown = shortened_text(rest, TITLE_COLUMNS);
	put_html(out, shown);
	fputs("</text>\n", out);
}

/* Moves x past the entry. One that does not fit is left out. */
static void draw_key(const struct picture *picture, double *x, uint32_t colour, const char *text)
{
	double end = *x + 14 + (double)text_width(text) * character_width;
	unsigned y = HEADER + picture->rows * ROW + 12;
	if (end > WIDTH - MARGIN)
		return;
	fprintf(picture->out,
		"<rect x=\"%.0f\" y=\"%u\" width=\"10\" height=\"10\" rx=\"2\" fill=\"#%06x\"/>"
		"<text x=\"%.0f\" y=\"%u\" fill=\"#626b7d\">",
		*x, y, colour, *x + 14, y + 9);
	put_html(picture->out, text);
	fputs("</text>\n", picture->out);
	*x = end + 16;
}

static void draw_legend(const struct picture *picture)
{
	const struct flame_tree *tree = &picture->tree;
	double x = MARGIN;
	if (tree->comparison) {
		draw_key(picture, &x, flame_change_colour(&(struct change){1, 2, .verdict = GREW}),
			 "more");
		draw_key(picture, &x,
			 flame_change_colour(&(struct change){2, 1, .verdict = SHRANK}), "less");
		draw_key(picture, &x, flame_change_colour(&(struct change){0}),
			 "within noise (widths are before plus after)");
		return;
	}
	for (size_t i = 0; i < tree->groups.count; i++) {
		const struct flame_group *group = &tree->groups.at[i];
		if (percent(group->self, tree->profile->total_weight) >= 0.5)
			draw_key(picture, &x, flame_function_colour(group->hue, ""), group->name);
	}
}

static void draw(FILE *out, struct flame_tree tree, const struct flame_origin *origin)
{
	const struct comparison *comparison = tree.comparison;
	AUTO_FREE struct box *boxes = xcalloc(tree.nodes.count, sizeof *boxes);
	struct picture picture = {.out = out, .tree = tree, .boxes = boxes};
	weigh_boxes(&picture);
	AUTO_FREE uint32_t *visible = place_boxes(&picture);
	draw_header(&picture, origin);
	draw_box(&picture, &picture.root, "all", FLAME_GREY,
		 comparison ? &comparison->whole : NULL);
	for (const uint32_t *node = visible; *node != PROFILE_NONE; node++) {
		const struct flame_function *function = function_at(&tree, *node);
		draw_box(&picture, &boxes[*node], function->name,
			 tree.groups.at[function->group].hue,
			 comparison ? &comparison->total[function - tree.functions.at] : NULL);
	}
	draw_legend(&picture);
	fputs("</svg>\n", out);
	flame_tree_free(&tree);
}

void flamegraph_write_svg(FILE *out, const struct profile *profile,
			  const struct flame_origin *origin)
{
	draw(out, flame_tree_of_profile(profile, false, NULL), origin);
}

void flamegraph_write_diff_svg(FILE *out, const struct comparison *comparison,
			       const struct flame_origin *origin)
{
	draw(out, flame_tree_of_comparison(comparison, false), origin);
}
