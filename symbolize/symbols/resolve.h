/* Names the addresses of one module from its files. */
#pragma once
#include "symbols/locate/search_paths.h"

/* Allocates frames and strings from results. Safe on several threads with a pool each. */
void resolve_module(const struct search_paths *search_paths, const struct module_request *request,
		    struct pool *results);
