/* Answers of the symbolizer that outlive it. profile.h makes and frees the cache. */
#pragma once
#include "profile/profile.h"

/* As symbolizer_resolve_all, asking only about what is new. Answers last as long as the cache. */
void name_cache_resolve(struct name_cache *names, struct symbolizer *symbolizer,
			const struct module_request *requests, size_t count);

/* The status with its strings in the pool. */
struct module_status module_status_copy(struct string_pool *strings,
					const struct module_status *status);
