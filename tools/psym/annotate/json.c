#include "psym/annotate/views.h"
#include "psym/ui/json_units.h"

static void write_cost(struct json *json, const struct annotation *annotation,
		       const struct totals *cost)
{
	json_weight(json, annotation->profile, "self_", cost->self);
	json_weight(json, annotation->profile, "total_", cost->total);
	json_uint(json, "samples", cost->total_count);
}

static void write_place(struct json *json, const struct annotation *annotation,
			struct source_place place)
{
	if (place.source == PROFILE_NONE) {
		json_null(json, "file");
		json_null(json, "line");
		return;
	}
	json_string(json, "file", annotation->sources.at[place.source].file.name);
	json_uint(json, "line", place.line);
}

static void write_lines(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "lines");
	for (size_t i = 0; i < annotation->lines.count; i++) {
		const struct annotated_line *line = &annotation->lines.at[i];
		json_begin_object(json, NULL);
		write_place(json, annotation, line->place);
		write_cost(json, annotation, &line->cost);
		json_string(json, "text", annotation_source_line(annotation, line->place));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_region(struct json *json, const struct annotation *annotation,
			 const struct code_region *region)
{
	for (size_t i = 0; i < region->instructions.count; i++) {
		const struct annotated_instruction *instruction = &region->instructions.at[i];
		json_begin_object(json, NULL);
		json_address(json, "address", instruction->address);
		write_place(json, annotation, instruction->place);
		write_cost(json, annotation, &instruction->cost);
		json_string(json, "text", instruction->text);
		json_string(json, "target", instruction->target);
		json_string(json, "inlined", instruction->inlined);
		json_string(json, "inlined_into", region->host);
		json_end_object(json);
	}
}

static void write_sources(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "sources");
	for (size_t i = 0; i < annotation->sources.count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "file", annotation->sources.at[i].file.name);
		json_string(json, "path", annotation->sources.at[i].file.path);
		json_bool(json, "stale", annotation->sources.at[i].stale);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_warnings(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "warnings");
	for (size_t i = 0; i < annotation->warnings.count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "message", annotation->warnings.at[i]->message);
		json_string(json, "remedy", annotation->warnings.at[i]->remedy);
		json_end_object(json);
	}
	json_end_array(json);
}

void annotate_print_json(const struct annotation *annotation, const struct annotate_view *view)
{
	struct json json = {.out = stdout, .indented_levels = 2};
	json_begin_object(&json, NULL);
	json_string(&json, "name", annotation->function->name);
	json_string(&json, "module", annotation->module ? annotation->module->name : NULL);
	json_string(&json, "event", annotation->profile->event);
	write_cost(&json, annotation, &annotation->cost);
	write_warnings(&json, annotation);
	write_sources(&json, annotation);
	write_lines(&json, annotation);
	json_begin_array(&json, "instructions");
	for (size_t i = 0; i < annotation->regions.count && i < view->region_limit; i++)
		write_region(&json, annotation, &annotation->regions.at[i]);
	json_end_array(&json);
	json_end_object(&json);
}
