#include "profile/query/imports.h"

#include <fnmatch.h>
#include <string.h>

#include "profile/query/totals.h"

#define IMPORT_PREFIX "py::import "
#define FROZEN_PREFIX "<frozen "

bool is_import_machinery(const struct profile_function *function)
{
	static const char *const files[] = {"<frozen importlib._bootstrap*>", "<frozen zipimport>",
					    "*/importlib/_bootstrap*.py",
					    "*/importlib/__init__.py"};
	if (function->language != LOG_LANGUAGE_PYTHON || !function->file ||
	    imported_module(function))
		return false;
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (!fnmatch(files[i], function->file, 0))
			return true;
	return false;
}

/* What follows the last folder of installed modules; NULL if there is none. */
static char *below_library(char *path)
{
	static const char *const folders[] = {"site-packages", "dist-packages", "python3.[0-9]*"};
	char *below = NULL;
	for (char *part = path, *end; (end = strchr(part, '/')); part = end + 1) {
		AUTO_FREE char *folder = xstrndup(part, (size_t)(end - part));
		for (size_t i = 0; i < COUNT_OF(folders); i++)
			below = fnmatch(folders[i], folder, 0) ? below : end + 1;
	}
	return below;
}

/* To be freed. Outside a library's folder, the packages around a module are not known. */
static char *import_name(const char *file)
{
	if (!strncmp(file, FROZEN_PREFIX, strlen(FROZEN_PREFIX))) {
		file += strlen(FROZEN_PREFIX);
		return xformat(IMPORT_PREFIX "%.*s", (int)strcspn(file, ">"), file);
	}
	AUTO_FREE char *path = xstrdup(file);
	char *name = basename(path);
	name[strcspn(name, ".")] = 0;
	if (name > path && !strcmp(name, "__init__"))
		name[-1] = 0;
	name = below_library(path) ?: basename(path);
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return xformat(IMPORT_PREFIX "%s", name);
}

void name_imports(struct profile *profile)
{
	AUTO_FREE bool *is_machinery = xcalloc(profile->functions.count, sizeof *is_machinery);
	bool any = false;
	for (size_t i = 0; i < profile->functions.count; i++)
		any |= is_machinery[i] = is_import_machinery(&profile->functions.at[i]);
	if (!any)
		return;
	/* Whether a node's innermost Python function is of the machinery. */
	AUTO_FREE bool *in_machinery = xcalloc(profile->nodes.count, sizeof *in_machinery);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent,
			 index = node_frame(profile, i)->function;
		struct profile_function *function = &profile->functions.at[index];
		in_machinery[i] = parent != PROFILE_NONE && in_machinery[parent];
		if (function->language != LOG_LANGUAGE_PYTHON)
			continue;
		if (in_machinery[i] && function->file && !strcmp(function->name, "py::<module>")) {
			AUTO_FREE char *name = import_name(function->file);
			function->name = intern(&profile->strings, name);
		}
		in_machinery[i] = is_machinery[index];
	}
}

const char *imported_module(const struct profile_function *function)
{
	return strncmp(function->name, IMPORT_PREFIX, strlen(IMPORT_PREFIX))
		       ? NULL
		       : function->name + strlen(IMPORT_PREFIX);
}

struct totals *profile_import_totals(const struct profile *profile, const bool *is_own)
{
	struct totals *totals = xcalloc(profile->functions.count, sizeof *totals);
	AUTO_FREE uint32_t *blamed = xcalloc(profile->nodes.count, sizeof *blamed);
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		uint32_t parent = profile->nodes.at[i].parent;
		blamed[i] = parent == PROFILE_NONE ? PROFILE_NONE : blamed[parent];
		if ((blamed[i] == PROFILE_NONE || is_own[blamed[i]]) &&
		    imported_module(node_function(profile, i)))
			blamed[i] = node_frame(profile, i)->function;
		if (blamed[i] != PROFILE_NONE)
			totals[blamed[i]].self += node_self(profile, i).weight;
	}
	return totals;
}
