#include "capture/names/save_names.h"

#include <fcntl.h>
#include <string.h>

#include "abi/saved_names.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/cap/cap.h"
#include "capture/modules/deleted_file.h"
#include "capture/names/draft.h"
#include "capture/names/ifuncs.h"
#include "capture/names/mapped_names.h"
#include "capture/writer/folder.h"
#include "capture/writer/header.h"

enum { MOST_PER_FILE = 128 << 20, MOST_PER_PROCESS = 512 << 20 };

struct saver {
	struct log_writer *writer;
	int folder;
	struct cut_elf *cut;
};

static bool start(struct draft *draft, const struct saver *saver, const char *name, uint64_t size)
{
	struct log_writer *writer = saver->writer;
	if (size > MOST_PER_FILE || writer->names.bytes + size > MOST_PER_PROCESS ||
	    size > file_size_limit() || !cap_claim_file(writer, 0, size))
		return false;
	writer->names.bytes += size;
	return draft_start(draft, saver->folder, name, writer->target->identity.random);
}

static void write_cut(const struct saver *saver, const char *name, struct elf_source from)
{
	struct draft draft;
	if (start(&draft, saver, name, saver->cut->size))
		draft_end(&draft, cut_elf_write(saver->cut, from, draft.fd));
}

/* Returns whether that file has a full symbol table. */
static bool save_cut_down(const struct saver *saver, const char *name, const struct module *module,
			  struct elf_source from)
{
	if (!elf_sections_read(&saver->cut->sections, from))
		return false;
	cut_elf_choose(saver->cut);
	find_ifunc_targets(saver->cut, from, saver->writer->target, module);
	write_cut(saver, name, from);
	return saver->cut->has_symtab;
}

/* Likewise, and closes fd. */
static bool save_file(const struct saver *saver, const char *name, const struct module *module,
		      int fd)
{
	if (fd < 0)
		return false;
	bool has_symtab = save_cut_down(saver, name, module, (struct elf_source){.fd = fd});
	sys(SYS_close, fd);
	return has_symtab;
}

/*
 * Likewise, for a module whose file has no name any more. The key of the few names that the loader
 * has mapped has the size 0, so that they never stand in for the file's own.
 */
static bool save_from_memory(const struct saver *saver, const char *name,
			     const struct module *module)
{
	struct target *target = saver->writer->target;
	struct deleted_file file;
	bool has_symtab = false;
	if (!target->ops->pin_module || !target->ops->pin_module(target, module))
		return false;
	if (!module->file_size) {
		if (mapped_names_plan(saver->cut, module))
			write_cut(saver, name, (struct elf_source){.fd = -1});
	} else if (deleted_file_map(&file, module, target->page_size)) {
		has_symtab =
			save_cut_down(saver, name, module, (struct elf_source){-1, file.start});
		deleted_file_unmap(&file);
	}
	target->ops->allow_unloads(target);
	return has_symtab;
}

static void save_vdso(const struct saver *saver, const char *name, const struct module *vdso)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)vdso->loads->bytes;
	long size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	struct draft draft;
	if (start(&draft, saver, name, size))
		draft_end(&draft, sys(SYS_write, draft.fd, header, size) == size);
}

/* This keeps the files of that key in a capped folder for as long as the log is there. */
static void note_need(struct log_writer *writer, const char *key)
{
	struct saved_bits bits = saved_bits(key, strlen(key));
	if (!lock_wait(&writer->lock))
		return;
	writer->header.saved_names[bits.first / 8] |= 1 << bits.first % 8;
	writer->header.saved_names[bits.second / 8] |= 1 << bits.second % 8;
	header_publish(writer);
	lock_release(&writer->lock);
}

/* A sweep that is under way has not seen our need, but leaves a file that has been touched. */
static bool is_saved(const struct saver *saver, const char *name)
{
	struct stat status;
	if (settings_max_total(saver->writer->settings))
		sys(SYS_utimensat, saver->folder, name, NULL, AT_SYMLINK_NOFOLLOW);
	return stat_at(saver->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void save_module(const struct saver *saver, const struct module *module)
{
	const struct target *target = saver->writer->target;
	char key[SAVED_KEY_SIZE], name[DRAFT_NAME_SIZE], path[DRAFT_NAME_SIZE + 64];
	saved_key(key, module->build_id, module->build_id_size, module->path, module->file_size,
		  module->mtime_ns, module->content_hash);
	FORMAT(name, "%s" SAVED_ELF_SUFFIX, key);
	note_need(saver->writer, key);
	if (is_saved(saver, name))
		return;
	if (module->flags & LOG_MODULE_VDSO) {
		save_vdso(saver, name, module);
		return;
	}
	int fd = target->ops->open_module(target, module);
	if ((fd < 0 ? save_from_memory(saver, name, module) : save_file(saver, name, module, fd)) ||
	    !module->build_id_size)
		return;
	FORMAT(name, "%s" SAVED_DEBUG_SUFFIX, key);
	FORMAT(path, "%s/usr/lib/debug/.build-id/%.*s/%.*s.debug", target->root, 2, key,
	       2 * module->build_id_size - 2, key + 2);
	save_file(saver, name, module,
		  sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

static long save_wanted(void *argument)
{
	struct log_writer *writer = argument;
	struct saver saver = {writer, folder_open_symbols(writer), NULL};
	struct module *module;
	if (saver.folder < 0)
		return saver.folder;
	saver.cut = map_memory(sizeof *saver.cut);
	for (size_t i = 0; saver.cut && (module = modules_at(writer->target, i)); i++)
		if (module->wants_names && !atomic_exchange(&module->has_saved_names, true) &&
		    !module->is_ours)
			save_module(&saver, module);
	unmap_memory(saver.cut, sizeof *saver.cut);
	return sys(SYS_close, saver.folder);
}

bool save_wanted_names(struct log_writer *writer)
{
	if (!writer->names.is_wanted || !writer->settings->save_names ||
	    !lock_try(&writer->names.lock))
		return false;
	while (atomic_exchange(&writer->names.is_wanted, false))
		writer->target->ops->with_fds(save_wanted, writer);
	lock_release(&writer->names.lock);
	return true;
}

void save_names_after_fork(struct log_writer *writer)
{
	struct module *module;
	if (!settings_max_total(writer->settings))
		return;
	for (size_t i = 0; (module = modules_at(writer->target, i)); i++)
		module->has_saved_names = false;
}

void save_all_names(struct log_writer *writer)
{
	struct module *module;
	for (size_t i = 0; (module = modules_at(writer->target, i)); i++) {
		module->wants_names = true;
		if (!module->has_saved_names)
			writer->names.is_wanted = true;
	}
	save_wanted_names(writer);
}
