#include "symbols/locate/module_files.h"

#include <errno.h>
#include <libdeflate.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "abi/content_hash.h"
#include "abi/saved_names.h"
#include "symbols/elf/inflate.h"
#include "symbols/locate/debuginfod.h"

static struct byte_span wanted_build_id(const struct module_files *files)
{
	return (struct byte_span){files->module->build_id, files->module->build_id_size};
}

static bool has_wanted_build_id(const struct module_files *files, const struct elf_file *file)
{
	struct byte_span found = file->build_id;
	if (found.size > LOG_MAX_BUILD_ID && files->module->build_id_size == LOG_MAX_BUILD_ID)
		found.size = LOG_MAX_BUILD_ID;
	return spans_equal(found, wanted_build_id(files));
}

static bool read_block(void *file, void *buffer, size_t size, uint64_t offset)
{
	return pread(((struct elf_file *)file)->fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool is_recorded_build(const struct module_files *files, const struct elf_file *file)
{
	const struct module_identity *module = files->module;
	if (module->build_id_size)
		return has_wanted_build_id(files, file);
	/* tar, and so `docker cp`, keeps whole seconds. That will do for a copy, not in place. */
	bool is_copy = strcmp(file->path, module->path) != 0;
	uint64_t whole_seconds_ns = module->mtime_ns - module->mtime_ns % 1000000000;
	return module->file_size && file->size == module->file_size &&
	       (file->mtime_ns == module->mtime_ns ||
		(is_copy && file->mtime_ns == whole_seconds_ns)) &&
	       (!module->content_hash ||
		module->content_hash == content_hash(read_block, (void *)file, file->size));
}

static bool lacks_debug_file(const struct module_files *files)
{
	return !files->has_symtab || (!files->dwarf && !files->search_paths->names_only);
}

/* Takes over a verified file. */
static void add_file(struct module_files *files, struct elf_file *file)
{
	bool has_symtab = elf_file_find_section(file, ".symtab", NULL);
	*vector_add(&files->all) = file;
	files->has_symtab |= has_symtab;
	if (!files->code && elf_file_has_code(file))
		files->code = file;
	if (!files->dwarf && elf_file_has_dwarf(file))
		files->dwarf = file;
}

static bool add_if_verified(struct module_files *files, struct elf_file *file, bool is_verified)
{
	if (is_verified)
		add_file(files, file);
	else
		elf_file_close(file);
	return is_verified;
}

/* Frees path. */
static void try_path(struct module_files *files, char *path)
{
	struct elf_file *file = path ? elf_file_open(path) : NULL;
	add_if_verified(files, file, file && is_recorded_build(files, file));
	free(path);
}

static enum original_state try_original(struct module_files *files)
{
	const struct module_identity *module = files->module;
	if (!module->build_id_size && !module->file_size)
		return ORIGINAL_UNVERIFIABLE;
	struct elf_file *file = elf_file_open(module->path);
	if (!file && (errno == ENOENT || errno == ENOTDIR))
		return ORIGINAL_DELETED;
	if (!file)
		return errno == ENOEXEC ? ORIGINAL_NOT_ELF : ORIGINAL_UNREADABLE;
	bool is_untouched = file->ctime_ns < module->recorded_ns;
	if (add_if_verified(files, file, is_recorded_build(files, file)))
		return ORIGINAL_MATCHES;
	if (is_untouched)
		return ORIGINAL_ELSEWHERE;
	return module->build_id_size ? ORIGINAL_REBUILT : ORIGINAL_CHANGED;
}

static void try_own_vdso(struct module_files *files)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!header || !files->module->build_id_size)
		return;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	struct elf_file *file =
		elf_file_from_image(files->module->path, memcpy(xmalloc(size), header, size), size);
	add_if_verified(files, file, file && has_wanted_build_id(files, file));
}

/* The name is the proof where there is no build-id: the recorder checked the file it copied. */
static struct elf_file *try_saved(struct module_files *files, const char *suffix)
{
	const struct module_identity *module = files->module;
	struct module_key key = module_key(module);
	const folder_list *folders = &files->search_paths->saved_folders;
	for (size_t i = 0; i < folders->count; i++) {
		AUTO_FREE char *path = xformat("%s/%s%s", folders->at[i], key.text, suffix);
		struct elf_file *file = elf_file_open(path);
		if (add_if_verified(
			    files, file,
			    file && (!module->build_id_size || has_wanted_build_id(files, file))))
			return file;
	}
	return NULL;
}

static uint32_t file_crc(struct elf_file *file)
{
	size_t size = 0;
	const char *content = elf_rawfile(file->elf, &size);
	return libdeflate_crc32(0, content, content ? size : 0);
}

/* Frees path. */
static void try_linked(struct module_files *files, char *path, uint32_t crc)
{
	struct elf_file *file = lacks_debug_file(files) ? elf_file_open(path) : NULL;
	if (file) {
		bool by_id = files->module->build_id_size && file->build_id.size;
		bool matches = by_id ? has_wanted_build_id(files, file) : file_crc(file) == crc;
		if (!matches && !files->stale_debug_file && elf_file_has_dwarf(file))
			files->stale_debug_file = xstrdup(path);
		add_if_verified(files, file, matches);
	}
	free(path);
}

static void try_debuglink(struct module_files *files)
{
	struct elf_section section;
	struct elf_file *owner = module_files_with(files, ".gnu_debuglink", &section);
	if (!owner)
		return;
	struct byte_span link = elf_section_content(owner, &section);
	const char *name = span_string(link, 0);
	if (!name)
		return;
	uint32_t crc = (uint32_t)span_fixed(link, (strlen(name) + 4) & ~(size_t)3, 4);
	AUTO_FREE char *recorded = folder_of(files->module->path);
	AUTO_FREE char *found = folder_of(files->code ? files->code->path : files->module->path);
	try_linked(files, xformat("%s/%s", found, name), crc);
	try_linked(files, xformat("%s/.debug/%s", found, name), crc);
	const folder_list *folders = &files->search_paths->debug_folders;
	for (size_t i = 0; i < folders->count; i++) {
		try_linked(files, xformat("%s/%s/%s", folders->at[i], recorded, name), crc);
		try_linked(files, xformat("%s/%s", folders->at[i], name), crc);
	}
}

static void try_debug_folders(struct module_files *files)
{
	const folder_list *folders = &files->search_paths->debug_folders;
	for (size_t i = 0; i < folders->count && files->module->build_id_size; i++)
		if (lacks_debug_file(files))
			try_path(files, build_id_path(folders->at[i], wanted_build_id(files)));
}

static void try_index(struct module_files *files)
{
	for (size_t nth = 0; !files->code || lacks_debug_file(files); nth++) {
		const char *path =
			file_index_find(files->search_paths->index, wanted_build_id(files), nth);
		if (!path)
			return;
		try_path(files, xstrdup(path));
	}
}

static void try_download(struct module_files *files, enum download_kind kind)
{
	if (!files->module->build_id_size)
		return;
	char *path =
		download_by_build_id(kind, wanted_build_id(files), basename(files->module->path));
	files->download_timed_out |= !path && downloads_timed_out();
	try_path(files, path);
}

static void try_mini_debug_info(struct module_files *files)
{
	struct elf_section section;
	struct elf_file *owner = module_files_with(files, ".gnu_debugdata", &section);
	size_t size;
	void *image = owner ? inflate_xz(elf_section_content(owner, &section), &size) : NULL;
	struct elf_file *file = image ? elf_file_from_image(owner->path, image, size) : NULL;
	if (file)
		*vector_add(&files->all) = file;
}

static void find_code(struct module_files *files)
{
	const struct module_identity *module = files->module;
	if (module->is_vdso) {
		try_saved(files, SAVED_ELF_SUFFIX);
		if (!files->code)
			try_own_vdso(files);
		return;
	}
	files->original = try_original(files);
	const folder_list *roots = &files->search_paths->roots;
	for (size_t i = 1; i < roots->count; i++) {
		if (!files->code || lacks_debug_file(files))
			try_path(files, xformat("%s/%s", roots->at[i], module->path));
		if (!files->code)
			try_path(files, xformat("%s/%s", roots->at[i], basename(module->path)));
	}
	if (!files->code || !files->has_symtab)
		files->saved = try_saved(files, SAVED_ELF_SUFFIX);
}

void module_files_open(struct module_files *files, const struct module_identity *module,
		       const struct search_paths *search_paths)
{
	*files = (struct module_files){.module = module, .search_paths = search_paths};
	find_code(files);
	try_debug_folders(files);
	if (lacks_debug_file(files))
		try_debuglink(files);
	try_index(files);
	if (lacks_debug_file(files))
		try_download(files, DOWNLOAD_DEBUG_FILE);
	if (!files->code)
		try_download(files, DOWNLOAD_EXECUTABLE);
	if (!files->has_symtab)
		try_saved(files, SAVED_DEBUG_SUFFIX);
	if (!files->has_symtab)
		try_mini_debug_info(files);
}

void module_files_close(struct module_files *files)
{
	for (size_t i = 0; i < files->all.count; i++)
		elf_file_close(files->all.at[i]);
	vector_free(&files->all);
	free(files->stale_debug_file);
}

struct elf_file *module_files_with(const struct module_files *files, const char *name,
				   struct elf_section *section)
{
	for (size_t i = 0; i < files->all.count; i++)
		if (elf_file_find_section(files->all.at[i], name, section))
			return files->all.at[i];
	return NULL;
}
