#include "capture/names/save_names.h"

#include <fcntl.h>

#include "abi/saved_names.h"
#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/module_identity.h"
#include "capture/names/cut_elf.h"
#include "capture/writer/folder.h"
#include "self/private_fds.h"
#include "self/process.h"

enum { MOST_PER_FILE = 128 << 20, MOST_PER_PROCESS = 512 << 20, NAME_SIZE = SAVED_KEY_SIZE + 40 };

static struct lock lock;
static atomic_bool any_pending;
LARGE static struct cut_elf cut;
static uint64_t saved_bytes;

/* A file appears under its name only when it is whole. */
struct draft {
	int folder, fd;
	char name[NAME_SIZE];
};

static bool draft_start(struct draft *draft, int folder, const char *name, uint64_t size)
{
	if (size > MOST_PER_FILE || saved_bytes + size > MOST_PER_PROCESS ||
	    size > file_size_limit())
		return false;
	saved_bytes += size;
	draft->folder = folder;
	FORMAT(draft->name, "%s.%lx.tmp", name, process.random);
	return (draft->fd = folder_create_file(folder, draft->name)) >= 0;
}

static void draft_end(const struct draft *draft, const char *name, bool is_whole)
{
	sys(SYS_close, draft->fd);
	if (!is_whole || sys(SYS_renameat, draft->folder, draft->name, draft->folder, name) < 0)
		sys(SYS_unlinkat, draft->folder, draft->name, 0);
}

/* Closes from. Returns whether that file has a full symbol table. */
static bool save_cut_down(int folder, const char *name, int from)
{
	struct draft draft;
	if (from < 0)
		return false;
	bool planned = cut_elf_plan(&cut, from);
	if (planned && draft_start(&draft, folder, name, cut.size))
		draft_end(&draft, name, cut_elf_write(&cut, from, draft.fd));
	sys(SYS_close, from);
	return planned && cut.has_symtab;
}

static void save_vdso(int folder, const char *name)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)process.vdso;
	long size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	struct draft draft;
	if (draft_start(&draft, folder, name, size))
		draft_end(&draft, name, sys(SYS_write, draft.fd, header, size) == size);
}

static void save_module(int folder, const struct module *module)
{
	char key[SAVED_KEY_SIZE], name[NAME_SIZE], path[NAME_SIZE + 32];
	struct stat status;
	saved_key(key, module->build_id, module->build_id_size, module->path, module->file_size,
		  module->mtime_ns);
	FORMAT(name, "%s" SAVED_ELF_SUFFIX, key);
	if (stat_at(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return;
	if (module->flags & LOG_MODULE_VDSO) {
		save_vdso(folder, name);
		return;
	}
	if (save_cut_down(folder, name, module_open_file(module)) || !module->build_id_size)
		return;
	FORMAT(name, "%s" SAVED_DEBUG_SUFFIX, key);
	FORMAT(path, "/usr/lib/debug/.build-id/%.*s/%.*s.debug", 2, key,
	       2 * module->build_id_size - 2, key + 2);
	save_cut_down(folder, name,
		      sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

static long save_pending(void *unused)
{
	(void)unused;
	int folder = folder_open_symbols();
	if (folder < 0)
		return folder;
	struct module *module;
	for (size_t i = 0; (module = modules_at(i)); i++)
		if (atomic_exchange(&module->names_pending, false))
			save_module(folder, module);
	return sys(SYS_close, folder);
}

void save_names_later(struct module *module)
{
	if (!process.settings.save_names || module->names_requested || module->is_ours)
		return;
	module->names_requested = true;
	module->names_pending = true;
	any_pending = true;
}

bool save_names_now(void)
{
	if (!any_pending || !lock_try(&lock))
		return false;
	while (atomic_exchange(&any_pending, false))
		with_private_fds(save_pending, NULL);
	lock_release(&lock);
	return true;
}

void save_names_after_fork(void)
{
	lock_reset(&lock);
}
