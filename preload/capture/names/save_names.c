#include "capture/names/save_names.h"

#include <fcntl.h>
#include <string.h>

#include "abi/saved_names.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/cap/cap.h"
#include "capture/names/cut_elf.h"
#include "capture/writer/folder.h"
#include "capture/writer/header.h"

enum { MOST_PER_FILE = 128 << 20, MOST_PER_PROCESS = 512 << 20, NAME_SIZE = SAVED_KEY_SIZE + 40 };

struct saver {
	struct log_writer *writer;
	int folder;
	struct cut_elf *cut;
};

/* A file appears under its name only when it is whole. */
struct draft {
	int folder, fd;
	char name[NAME_SIZE];
};

static bool draft_start(struct draft *draft, const struct saver *saver, const char *name,
			uint64_t size)
{
	struct log_writer *writer = saver->writer;
	if (size > MOST_PER_FILE || writer->names.bytes + size > MOST_PER_PROCESS ||
	    size > file_size_limit() || !cap_claim_file(writer, 0, size))
		return false;
	writer->names.bytes += size;
	draft->folder = saver->folder;
	FORMAT(draft->name, "%s.%lx.tmp", name, writer->target->identity.random);
	return (draft->fd = folder_create_file(saver->folder, draft->name)) >= 0;
}

static void draft_end(const struct draft *draft, const char *name, bool is_whole)
{
	sys(SYS_close, draft->fd);
	if (!is_whole || sys(SYS_renameat, draft->folder, draft->name, draft->folder, name) < 0)
		sys(SYS_unlinkat, draft->folder, draft->name, 0);
}

/* Closes from. Returns whether that file has a full symbol table. */
static bool save_cut_down(const struct saver *saver, const char *name, int from)
{
	struct draft draft;
	if (from < 0)
		return false;
	bool planned = cut_elf_plan(saver->cut, from);
	if (planned && draft_start(&draft, saver, name, saver->cut->size))
		draft_end(&draft, name, cut_elf_write(saver->cut, from, draft.fd));
	sys(SYS_close, from);
	return planned && saver->cut->has_symtab;
}

static void save_vdso(const struct saver *saver, const char *name, const struct module *vdso)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)vdso->loads->bytes;
	long size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	struct draft draft;
	if (draft_start(&draft, saver, name, size))
		draft_end(&draft, name, sys(SYS_write, draft.fd, header, size) == size);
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
	char key[SAVED_KEY_SIZE], name[NAME_SIZE], path[NAME_SIZE + 64];
	saved_key(key, module->build_id, module->build_id_size, module->path, module->file_size,
		  module->mtime_ns);
	FORMAT(name, "%s" SAVED_ELF_SUFFIX, key);
	note_need(saver->writer, key);
	if (is_saved(saver, name))
		return;
	if (module->flags & LOG_MODULE_VDSO) {
		save_vdso(saver, name, module);
		return;
	}
	if (save_cut_down(saver, name, target->ops->open_module(target, module)) ||
	    !module->build_id_size)
		return;
	FORMAT(name, "%s" SAVED_DEBUG_SUFFIX, key);
	FORMAT(path, "%s/usr/lib/debug/.build-id/%.*s/%.*s.debug", target->root, 2, key,
	       2 * module->build_id_size - 2, key + 2);
	save_cut_down(saver, name,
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
