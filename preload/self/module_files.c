#include "self/module_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/deleted_file.h"
#include "capture/modules/elf_source.h"
#include "self/libc.h"
#include "self/objects.h"
#include "self/private_fds.h"
#include "self/process.h"

#define OWN_EXECUTABLE "/proc/thread-self/exe"
#define DELETED " (deleted)"

enum { COMPARED_BYTES = 1024 };

static bool file_has(int fd, const struct module *module, uint64_t runtime_addr, size_t size)
{
	uint8_t bytes[COMPARED_BYTES];
	const struct module_load *load = module_load_at(module, runtime_addr);
	return load && range_is_readable((void *)runtime_addr, size) &&
	       read_exactly(fd, bytes, size,
			    load->file_offset + runtime_addr - module->bias - load->elf_addr) &&
	       !memcmp(bytes, (void *)runtime_addr, size);
}

/* The path may hold another file by now: compare it with what is in memory. */
static bool adopt_file(struct module *module, const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);
	if (fd < 0)
		return false;
	const struct module_load *first = module->loads;
	bool same = module->build_id_size
			    ? file_has(fd, module, module->build_id_addr, module->build_id_size)
			    : file_has(fd, module, module->bias + first->elf_addr,
				       MIN(first->size, COMPARED_BYTES));
	if (same)
		module_set_file(module, fd, &status);
	sys(SYS_close, fd);
	return same;
}

/* The kernel's name for the mapped file; "" without /proc. Returns whether it has been deleted. */
static bool read_mapped_path(const struct module *module, char path[PATH_MAX])
{
	char link[64] = OWN_EXECUTABLE;
	uint64_t end = round_up(module->bias + module->loads->elf_addr + module->loads->size,
				process.page_size);
	if (!(module->flags & LOG_MODULE_MAIN))
		FORMAT(link, "/proc/self/map_files/%lx-%lx", module->start, end);
	long length = sys(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
	path[MAX(length, 0)] = 0;
	char *tail = path + length - strlen(DELETED);
	if (length <= (long)strlen(DELETED) || strcmp(tail, DELETED))
		return false;
	*tail = 0;
	return true;
}

/* Its names will be saved from memory, under a key that needs these. */
static void describe_without_file(struct module *module)
{
	struct deleted_file file;
	if (deleted_file_map(&file, module, process.page_size)) {
		module->file_size = file.size;
		if (!module->build_id_size)
			module->content_hash =
				elf_source_hash((struct elf_source){-1, file.start}, file.size);
		deleted_file_unmap(&file);
		return;
	}
	for (const struct module_load *load = module->loads;
	     !module->build_id_size && load < module->loads + module->load_count; load++)
		if (!(load->flags & PF_W))
			module->content_hash = hash_mix(
				module->content_hash,
				elf_source_hash((struct elf_source){-1, (uint64_t)load->bytes},
						load->byte_count));
}

static long find_file(void *argument)
{
	char mapped[PATH_MAX], path[PATH_MAX], cwd[PATH_MAX];
	struct module *module = argument;
	bool is_main = module->flags & LOG_MODULE_MAIN;
	const char *name =
		is_main ? process.executable : ((const struct link_map *)module->handle)->l_name;
	bool deleted = read_mapped_path(module, mapped);
	if (is_main && adopt_file(module, OWN_EXECUTABLE)) {
		module_set_path(module, mapped);
		return 0;
	}
	if (sys(SYS_getcwd, cwd, sizeof cwd) < 0)
		cwd[0] = 0;
	const char *candidates[][2] = {
		{cwd, *name == '/' ? name : mapped},
		{cwd, mapped},
		{process.first_cwd, name},
		{cwd, name},
		{process.first_cwd, is_main ? process.command : ""},
	};
	for (size_t i = 0; i < COUNT_OF(candidates) && (module->build_id_size || !deleted); i++) {
		path_resolve(path, sizeof path, candidates[i][0], candidates[i][1]);
		if (*candidates[i][1] && adopt_file(module, path)) {
			module_set_path(module, path);
			return 0;
		}
	}
	if (*mapped && (*name != '/' || text_after(name, "/proc/") || text_after(name, "/dev/fd/")))
		module_set_path(module, mapped);
	describe_without_file(module);
	return 0;
}

void module_identify(struct module *module, const struct stack_roots *roots,
		     const struct link_map *map, const struct elf_image *image)
{
	char path[PATH_MAX];
	module_describe(module, image->headers, image->header_count, image->bias, process.page_size,
			NULL, 0);
	module->handle = map;
	module->permanent = objects_is_permanent(map);
	module->is_ours = map->l_ld == _DYNAMIC;
	module->is_go = module->is_go || elf_function(map->l_ld, map->l_addr, "_cgo_topofstack");
	module->starts_threads =
		module->start == loader_state()->r_ldbase ||
		(!roots->libc_lacks_cfi && roots->context - module->start < module->size);
	if (module->start == process.vdso) {
		module->flags = LOG_MODULE_VDSO;
		module_set_path(module, "[vdso]");
		return;
	}
	module->flags = LOG_MODULE_NO_FILE | (map == program_map() ? LOG_MODULE_MAIN : 0);
	path_resolve(path, sizeof path, process.first_cwd,
		     map == program_map() ? process.executable : map->l_name);
	module_set_path(module, path);
	with_private_fds(find_file, module);
}

int module_open_file(const struct target *target, const struct module *module)
{
	(void)target;
	int fd = module_reopen(module, module->path);
	return fd >= 0 ? fd : module_reopen(module, OWN_EXECUTABLE);
}
