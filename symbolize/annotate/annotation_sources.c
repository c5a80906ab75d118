#include <string.h>

#include "annotate/annotation_parts.h"

struct source_place annotation_place(struct annotation *annotation, const char *file, uint32_t line)
{
	if (!file || !line)
		return (struct source_place){PROFILE_NONE, 0};
	const char *name = intern(&annotation->strings, file);
	uint32_t index = 0;
	while (index < annotation->sources.count && annotation->sources.at[index].file.name != name)
		index++;
	if (index == annotation->sources.count)
		*vector_add(&annotation->sources) = (struct annotated_source){.file.name = name};
	return (struct source_place){index, line};
}

const char *annotation_source_line(const struct annotation *annotation, struct source_place place)
{
	if (place.source == PROFILE_NONE)
		return NULL;
	return source_file_line(&annotation->sources.at[place.source].file, place.line);
}

static bool is_too_short(const struct annotation *annotation, uint32_t source)
{
	for (size_t i = 0; i < annotation->lines.count; i++) {
		struct source_place place = annotation->lines.at[i].place;
		if (place.source == source && !annotation_source_line(annotation, place))
			return true;
	}
	return false;
}

static struct error *check_source(struct annotation *annotation, uint32_t index)
{
	struct annotated_source *source = &annotation->sources.at[index];
	if (!source->file.path)
		return error_with_remedy("say where it is with --source-map OLD=NEW",
					 "the source file %s was not found", source->file.name);
	const struct profile_module *module = annotation->module;
	uint64_t built_ns = module ? module->identity.mtime_ns : 0;
	const char *fault = NULL;
	if (is_too_short(annotation, index))
		fault = "is shorter than the source of";
	else if (source->file.mtime_ns >
		 (built_ns ? built_ns : annotation->profile->start_realtime_ns))
		fault = "is newer than";
	if (!fault)
		return NULL;
	source->stale = true;
	return error_with_remedy("if it was edited, pass the original with --source-map OLD=NEW",
				 "%s %s %s: its text may not match the line numbers",
				 source->file.path, fault, module ? module->name : "the recording");
}

void annotation_read_sources(struct annotation *annotation, const struct source_search *search)
{
	for (uint32_t i = 0; i < annotation->sources.count; i++) {
		struct source_file *file = &annotation->sources.at[i].file;
		*file = source_file_read(file->name, search);
		struct error *warning = check_source(annotation, i);
		if (warning)
			*vector_add(&annotation->warnings) = warning;
	}
}
