#include "symbols/locate/search_paths.h"

#include <dirent.h>
#include <stdio.h>

#include "symbols/locate/debuginfod.h"

static const char *copy_string(struct search_paths *search_paths, const char *text)
{
	return pool_string(&search_paths->pool, text, strlen(text));
}

static void add_saved_folder(struct search_paths *search_paths, const char *folder)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return;
	*vector_add(&search_paths->saved_folders) = copy_string(search_paths, folder);
	for (struct dirent *entry; (entry = readdir(listing));)
		if (!strncmp(entry->d_name, "uid-", 4))
			*vector_add(&search_paths->saved_folders) =
				pool_format(&search_paths->pool, "%s/%s", folder, entry->d_name);
	closedir(listing);
}

void search_paths_init(struct search_paths *search_paths, const struct symbol_search *search)
{
	static const struct symbol_search defaults;
	search = search ? search : &defaults;
	*search_paths = (struct search_paths){.names_only = search->names_only,
					      .keeps_dwarf_names = search->keeps_dwarf_names};
	search_paths->index = file_index_new();
	downloads_prepare(search->progress);

	*vector_add(&search_paths->roots) = "";
	for (const char *const *each = search->symfs; each && *each; each++) {
		*vector_add(&search_paths->roots) = copy_string(search_paths, *each);
		file_index_add_folder(search_paths->index, *each);
	}
	for (const char *const *each = search->debug_dirs; each && *each; each++) {
		*vector_add(&search_paths->debug_folders) = copy_string(search_paths, *each);
		file_index_add_folder(search_paths->index, *each);
	}
	for (size_t i = 0; i < search_paths->roots.count; i++)
		*vector_add(&search_paths->debug_folders) = pool_format(
			&search_paths->pool, "%s/usr/lib/debug", search_paths->roots.at[i]);
	for (const char *const *each = search->saved_dirs; each && *each; each++)
		add_saved_folder(search_paths, *each);
	for (struct pack *const *each = search->packs; each && *each; each++)
		*vector_add(&search_paths->packs) = *each;
}

void search_paths_free(struct search_paths *search_paths)
{
	vector_free(&search_paths->roots);
	vector_free(&search_paths->debug_folders);
	vector_free(&search_paths->saved_folders);
	vector_free(&search_paths->packs);
	file_index_free(search_paths->index);
	pool_free(&search_paths->pool);
}

char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(".");
}

path_list candidate_paths(const struct search_paths *search_paths, const char *referrer,
			  const char *name)
{
	path_list paths = {0};
	/* Entries of .build-id are often links, and a relative name counts from the target. */
	AUTO_FREE char *real = realpath(referrer, NULL);
	AUTO_FREE char *folder = folder_of(real ? real : referrer);
	if (*name != '/')
		*vector_add(&paths) = xformat("%s/%s", folder, name);
	*vector_add(&paths) = xstrdup(name);
	*vector_add(&paths) = xformat("%s/%s", folder, basename(name));
	for (size_t i = 1; i < search_paths->roots.count; i++)
		*vector_add(&paths) = xformat("%s/%s", search_paths->roots.at[i], name);
	for (size_t i = 0; i < search_paths->debug_folders.count; i++)
		*vector_add(&paths) =
			xformat("%s/%s", search_paths->debug_folders.at[i], basename(name));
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
