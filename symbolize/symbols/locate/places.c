#include "symbols/locate/places.h"

#include <dirent.h>
#include <stdio.h>

#include "symbols/locate/debuginfod.h"

static const char *keep(struct places *places, const char *text)
{
	return pool_string(&places->pool, text, strlen(text));
}

static void add_saved_folder(struct places *places, const char *folder)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return;
	*vector_add(&places->saved_folders) = keep(places, folder);
	for (struct dirent *entry; (entry = readdir(listing));)
		if (!strncmp(entry->d_name, "uid-", 4))
			*vector_add(&places->saved_folders) =
				pool_format(&places->pool, "%s/%s", folder, entry->d_name);
	closedir(listing);
}

void places_init(struct places *places, const struct symbol_search *search)
{
	static const struct symbol_search defaults;
	search = search ? search : &defaults;
	*places = (struct places){.names_only = search->names_only,
				  .keeps_dwarf_names = search->keeps_dwarf_names};
	places->index = file_index_new();
	downloads_prepare(search->progress);

	*vector_add(&places->roots) = "";
	for (const char *const *each = search->symfs; each && *each; each++) {
		*vector_add(&places->roots) = keep(places, *each);
		file_index_add_folder(places->index, *each);
	}
	for (const char *const *each = search->debug_dirs; each && *each; each++) {
		*vector_add(&places->debug_folders) = keep(places, *each);
		file_index_add_folder(places->index, *each);
	}
	for (size_t i = 0; i < places->roots.count; i++)
		*vector_add(&places->debug_folders) =
			pool_format(&places->pool, "%s/usr/lib/debug", places->roots.at[i]);
	for (const char *const *each = search->saved_dirs; each && *each; each++)
		add_saved_folder(places, *each);
	for (struct pack *const *each = search->packs; each && *each; each++)
		*vector_add(&places->packs) = *each;
}

void places_free(struct places *places)
{
	vector_free(&places->roots);
	vector_free(&places->debug_folders);
	vector_free(&places->saved_folders);
	vector_free(&places->packs);
	file_index_free(places->index);
	pool_free(&places->pool);
}

char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(".");
}

path_list places_for_name(const struct places *places, const char *referrer, const char *name)
{
	path_list paths = {0};
	/* Entries of .build-id are often links, and a relative name counts from the target. */
	AUTO_FREE char *real = realpath(referrer, NULL);
	AUTO_FREE char *folder = folder_of(real ? real : referrer);
	if (*name != '/')
		*vector_add(&paths) = xformat("%s/%s", folder, name);
	*vector_add(&paths) = xstrdup(name);
	*vector_add(&paths) = xformat("%s/%s", folder, basename(name));
	for (size_t i = 1; i < places->roots.count; i++)
		*vector_add(&paths) = xformat("%s/%s", places->roots.at[i], name);
	for (size_t i = 0; i < places->debug_folders.count; i++)
		*vector_add(&paths) = xformat("%s/%s", places->debug_folders.at[i], basename(name));
	return paths;
}

void path_list_free(path_list *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		free(paths->at[i]);
	vector_free(paths);
}

char *build_id_path(const char *folder, struct byte_span build_id)
{
	AUTO_FREE char *hex = xcalloc(build_id.size + 2, 2);
	for (size_t i = 0; i < build_id.size; i++)
		(void)snprintf(hex + 2 * i, 3, "%02x", build_id.data[i]);
	return xformat("%s/.build-id/%.2s/%s.debug", folder, hex, hex + 2);
}
