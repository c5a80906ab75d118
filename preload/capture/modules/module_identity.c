#include "capture/modules/module_identity.h"

#include <fcntl.h>
#include <string.h>

#include "base/sys.h"
#include "base/text.h"
#include "self/glibc.h"
#include "self/private_fds.h"
#include "self/process.h"

#define OWN_EXECUTABLE "/proc/thread-self/exe"
#define DELETED " (deleted)"

enum { GO_BUILD_ID_NOTE = 4, COMPARED_BYTES = 1024 };

static int open_regular(const char *path, struct stat *status)
{
	long fd = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || (sys(SYS_fstat, fd, status) == 0 && S_ISREG(status->st_mode)))
		return fd;
	sys(SYS_close, fd);
	return -EINVAL;
}

static bool file_has(int fd, const struct module *module, uint64_t runtime_addr, size_t size)
{
	uint8_t bytes[COMPARED_BYTES];
	for (const struct module_load *load = module->loads;
	     load < module->loads + module->load_count; load++) {
		uint64_t within = runtime_addr - module->bias - load->elf_addr;
		if (within < load->size)
			return range_is_readable((void *)runtime_addr, size) &&
			       read_exactly(fd, bytes, size, load->file_offset + within) &&
			       !memcmp(bytes, (void *)runtime_addr, size);
	}
	return false;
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
	sys(SYS_close, fd);
	if (!same)
		return false;
	module->file_size = status.st_size;
	module->mtime_ns = timespec_ns(status.st_mtim);
	module->device = status.st_dev;
	module->inode = status.st_ino;
	module->flags &= ~LOG_MODULE_NO_FILE;
	return true;
}

static void set_path(struct module *module, const char *path)
{
	size_t length = strlen(path);
	FORMAT(module->path, "%s", path + length - MIN(length, MAX_MODULE_PATH));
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

static long find_file(void *argument)
{
	/* The module table's lock guards these. */
	LARGE static char mapped[PATH_MAX], path[PATH_MAX], cwd[PATH_MAX];
	struct module *module = argument;
	bool is_main = module->flags & LOG_MODULE_MAIN;
	const char *name = is_main ? process.executable : module->map->l_name;
	bool deleted = read_mapped_path(module, mapped);
	if (is_main && adopt_file(module, OWN_EXECUTABLE)) {
		set_path(module, mapped);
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
			set_path(module, path);
			return 0;
		}
	}
	if (*mapped && *name != '/')
		set_path(module, mapped);
	return 0;
}

/* Other mappings, even the vDSO, come to lie in the gap between the code and the data. */
static uint64_t end_elf_addr(const struct module *module)
{
	size_t last = module->load_count - 1;
	for (size_t i = last; i && !(module->loads[i].flags & PF_X); i--) {
		const struct module_load *before = &module->loads[i - 1];
		if (round_up(before->elf_addr + before->size, process.page_size) <
		    (module->loads[i].elf_addr & -process.page_size))
			last = i - 1;
	}
	return module->loads[last].elf_addr + module->loads[last].size;
}

static void read_segments(struct module *module, const struct elf_image *image)
{
	for (const Elf64_Phdr *at = image->headers; at < image->headers + image->header_count;
	     at++) {
		if (at->p_type == PT_GNU_EH_FRAME)
			module->frame_table = image->bias + at->p_vaddr;
		if (at->p_type != PT_LOAD || module->load_count == MAX_LOADS)
			continue;
		module->loads[module->load_count++] =
			(struct module_load){at->p_vaddr, at->p_memsz, at->p_offset, at->p_flags};
	}
	module->bias = image->bias;
	module->start = (image->bias + module->loads->elf_addr) & -process.page_size;
	uint64_t end = module->load_count ? image->bias + end_elf_addr(module) : module->start;
	module->size = MIN(end - module->start, (1ull << FRAME_OFFSET_BITS) - 1);
}

void module_identify(struct module *module, const struct link_map *map,
		     const struct elf_image *image)
{
	char path[PATH_MAX];
	size_t size;
	read_segments(module, image);
	const uint8_t *build_id = elf_note(image, "GNU", NT_GNU_BUILD_ID, &size);
	if (build_id && size <= LOG_MAX_BUILD_ID) {
		memcpy(module->build_id, build_id, module->build_id_size = size);
		module->build_id_addr = (uint64_t)build_id;
	}
	module->map = map;
	module->seen_ns = clock_ns(CLOCK_MONOTONIC);
	module->permanent = objects_is_permanent(map);
	module->is_ours = map->l_ld == _DYNAMIC;
	module->is_go = elf_note(image, "Go", GO_BUILD_ID_NOTE, &size) ||
			elf_function(map->l_ld, map->l_addr, "_cgo_topofstack");
	module->starts_threads = module->start == process.loader ||
				 process.context_root - module->start < module->size;
	if (module->start == process.vdso) {
		module->flags = LOG_MODULE_VDSO;
		set_path(module, "[vdso]");
		return;
	}
	module->flags = LOG_MODULE_NO_FILE | (map == program_map() ? LOG_MODULE_MAIN : 0);
	path_resolve(path, sizeof path, process.first_cwd,
		     map == program_map() ? process.executable : map->l_name);
	set_path(module, path);
	with_private_fds(find_file, module);
}

int module_open_file(const struct module *module)
{
	const char *paths[] = {module->path, OWN_EXECUTABLE};
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct stat status;
		int fd = open_regular(paths[i], &status);
		if (fd < 0)
			continue;
		if (status.st_dev == module->device && status.st_ino == module->inode &&
		    timespec_ns(status.st_mtim) == module->mtime_ns)
			return fd;
		sys(SYS_close, fd);
	}
	return -ESTALE;
}
