/* The two forms of psym annotate's output. */
#pragma once
#include "annotate/annotation.h"

struct annotate_view {
	bool full;	     /* also the cold parts of a long function */
	size_t region_limit; /* 0 for source lines alone */
};

void annotate_print_text(const struct annotation *annotation, const struct annotate_view *view);
void annotate_print_json(const struct annotation *annotation, const struct annotate_view *view);
