/* The steps of annotation_new that have files of their own. */
#pragma once
#include "annotate/annotation.h"

/* Notes the file, which is read later. The place is unknown if file is NULL or line is 0. */
struct source_place annotation_place(struct annotation *annotation, const char *file,
				     uint32_t line);

/* Reads the files noted so far, and warns of those that are missing or have changed. */
void annotation_read_sources(struct annotation *annotation, const struct source_search *search);

/* Replaces the sampled addresses of the first regions by their instructions, or warns. */
void annotation_disassemble(struct annotation *annotation,
			    const struct annotation_options *options);

/* The index of the last instruction that starts at or before address. */
size_t region_find(const struct code_region *region, uint64_t address);
