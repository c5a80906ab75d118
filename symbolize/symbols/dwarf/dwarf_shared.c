#include "symbols/dwarf/dwarf_shared.h"

#include "symbols/locate/debuginfod.h"

struct link {
	const char *name;
	struct byte_span id;
};

static struct link read_debug_sup(struct elf_file *file)
{
	struct scanner in = scanner_at(elf_file_content(file, ".debug_sup"), 3);
	struct link link = {.name = scan_string(&in)};
	link.id = scan_span(&in, scan_uleb(&in));
	return link;
}

static struct link read_link(struct elf_file *file)
{
	struct scanner in = scanner_at(elf_file_content(file, ".gnu_debugaltlink"), 0);
	struct link link = {.name = scan_string(&in)};
	link.id = scan_span(&in, scanner_left(&in));
	return link.name ? link : read_debug_sup(file);
}

/* Frees path. */
static struct elf_file *open_if_linked(char *path, struct link link)
{
	struct elf_file *file = path ? elf_file_open(path) : NULL;
	free(path);
	if (file &&
	    (spans_equal(file->build_id, link.id) || spans_equal(read_debug_sup(file).id, link.id)))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *find_shared_dwarf(const struct module_files *files, const char **name)
{
	struct link link = read_link(files->dwarf);
	if (!link.name || !*link.name || !link.id.size)
		return NULL;
	*name = link.name;
	const struct search_paths *search_paths = files->search_paths;
	struct elf_file *found = NULL;
	path_list paths = candidate_paths(search_paths, files->dwarf->path, link.name);
	for (size_t i = 0; i < search_paths->debug_folders.count; i++)
		*vector_add(&paths) = build_id_path(search_paths->debug_folders.at[i], link.id);
	for (size_t i = 0; i < paths.count && !found; i++)
		found = open_if_linked(xstrdup(paths.at[i]), link);
	path_list_free(&paths);
	const char *indexed = found ? NULL : file_index_find(search_paths->index, link.id, 0);
	if (indexed)
		found = open_if_linked(xstrdup(indexed), link);
	return found ? found
		     : open_if_linked(
			       download_by_build_id(DOWNLOAD_DEBUG_FILE, link.id, "shared DWARF"),
			       link);
}
