#include "psym/launch/program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/access.h"
#include "base/arch.h"
#include "base/memory.h"

/* The kernel's own limits. */
enum { MAX_SCRIPT_DEPTH = 5, SHEBANG_SIZE = 256 };

static bool is_executable(const char *path)
{
	struct stat file;
	return !stat(path, &file) && S_ISREG(file.st_mode) && path_allows(path, X_OK);
}

char *find_on_path(const char *name)
{
	if (strchr(name, '/'))
		return path_exists(name) ? xstrdup(name) : NULL;
	const char *folders = getenv("PATH");
	AUTO_FREE char *copy = xstrdup(folders ? folders : "/bin:/usr/bin");
	for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
		char *path = xformat("%s/%s", *folder ? folder : ".", name);
		if (is_executable(path))
			return path;
		free(path);
	}
	return NULL;
}

static int open_to_inspect(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* The file that the #! line of path leads to; NULL if it has none or that file is missing. */
static char *interpreter_of(const char *path)
{
	char line[SHEBANG_SIZE + 1] = "";
	int fd = open_to_inspect(path);
	if (fd < 0)
		return NULL;
	ssize_t size = pread(fd, line, SHEBANG_SIZE, 0);
	close(fd);
	if (size < 2 || line[0] != '#' || line[1] != '!')
		return NULL;
	line[strcspn(line, "\n")] = 0;

	char *rest, *word = strtok_r(line + 2, " \t", &rest);
	if (word && !strcmp(basename(word), "env"))
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (*word == '-' || strchr(word, '=')));
	return word ? find_on_path(word) : NULL;
}

static bool needs_a_library(int fd, off_t offset)
{
	for (Elf64_Dyn entry;
	     pread(fd, &entry, sizeof entry, offset) == sizeof entry && entry.d_tag;
	     offset += sizeof entry)
		if (entry.d_tag == DT_NEEDED)
			return true;
	return false;
}

static enum program_linking read_linking(int fd, const Elf64_Ehdr *header)
{
	char loader[PATH_MAX] = "";
	bool has_libraries = false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		Elf64_Phdr segment;
		off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
		if (pread(fd, &segment, sizeof segment, offset) != sizeof segment)
			return PROGRAM_UNREADABLE;
		if (segment.p_type == PT_DYNAMIC)
			has_libraries = needs_a_library(fd, (off_t)segment.p_offset);
		if (segment.p_type == PT_INTERP &&
		    pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset) <= 0)
			return PROGRAM_UNREADABLE;
	}
	if (!*loader)
		return PROGRAM_STATIC;
	return has_libraries ? PROGRAM_DYNAMIC : PROGRAM_NO_LIBC;
}

static void read_elf(struct program *program)
{
	Elf64_Ehdr header;
	int fd = open_to_inspect(program->path);
	if (fd < 0)
		return;
	if (pread(fd, &header, sizeof header, 0) == sizeof header &&
	    !memcmp(header.e_ident, ELFMAG, SELFMAG)) {
		program->machine = header.e_machine;
		program->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
		if (program->is_64_bit)
			program->linking = read_linking(fd, &header);
	}
	close(fd);
	/* The loader has no loader, yet honours LD_PRELOAD when it is run as a command. */
	const char *name = basename(program->path);
	if (program->linking == PROGRAM_STATIC &&
	    (!strncmp(name, "ld-linux", 8) || !strncmp(name, "ld-musl", 7)))
		program->linking = PROGRAM_DYNAMIC;
}

static const char *privilege_of(const char *path)
{
	struct stat file;
	struct statvfs mount;
	if (stat(path, &file) || (!statvfs(path, &mount) && mount.f_flag & ST_NOSUID))
		return NULL;
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) {
		if (file.st_mode & S_ISUID && file.st_uid != getuid())
			return "is setuid";
		if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
			return "is setgid";
	}
	bool capable = getuid() && getxattr(path, "security.capability", NULL, 0) > 0;
	return capable ? "has file capabilities" : NULL;
}

struct error *program_inspect(const char *command, struct program *program)
{
	*program = (struct program){.path = find_on_path(command)};
	if (!program->path) {
		bool is_here = !strchr(command, '/') && is_executable(command);
		AUTO_FREE char *remedy = is_here ? xformat("did you mean ./%s?", command)
						 : xstrdup("check its name and PATH");
		return error_with_remedy(remedy, "%s: command not found", command);
	}
	char *next;
	for (int depth = 0; depth < MAX_SCRIPT_DEPTH && (next = interpreter_of(program->path));
	     depth++) {
		if (program->script)
			free(program->path);
		else
			program->script = program->path;
		program->path = next;
	}
	read_elf(program);
	program->privilege = privilege_of(program->path);
	return NULL;
}

static const char *architecture(const struct program *program)
{
	if (!program->is_64_bit)
		return "a 32-bit processor";
	if (program->machine == EM_X86_64)
		return "x86-64";
	return program->machine == EM_AARCH64 ? "AArch64" : "another processor";
}

struct error *program_obstacle(const struct program *program, const char *library)
{
	AUTO_FREE char *name =
		program->script ? xformat("%s, which runs %s,", program->path, program->script)
				: xstrdup(program->path);
	AUTO_FREE char *library_path = xstrdup(library);
	struct program recorder = {.path = library_path};
	read_elf(&recorder);

	if (program->machine && recorder.machine &&
	    (program->machine != recorder.machine || !program->is_64_bit))
		return error_with_remedy("psamp records 64-bit x86 and Arm programs: use a "
					 "libpsamp.so built for the program's processor",
					 "%s is built for %s, and the recorder for %s", name,
					 architecture(program), architecture(&recorder));
	if (program->linking == PROGRAM_STATIC)
		return error_with_remedy("link it dynamically (Go: -ldflags=-linkmode=external); "
					 "dynamic programs that it starts are still recorded",
					 "%s is statically linked, so it ignores LD_PRELOAD", name);
	if (program->linking == PROGRAM_NO_LIBC)
		return error_with_remedy("link it with libc (Go: -ldflags=-linkmode=external)",
					 "%s uses no libc, through which threads are found", name);
	if (program->privilege)
		return error_with_remedy("record a plain copy of it, or run psym as a user who "
					 "has those rights already",
					 "%s %s, so it ignores LD_PRELOAD", name,
					 program->privilege);
	return NULL;
}

bool program_needs_outside(const struct program *program)
{
	return program->machine == arch.machine && !program->privilege &&
	       (program->linking == PROGRAM_STATIC || program->linking == PROGRAM_NO_LIBC);
}

bool program_is(const struct program *program, const char *name)
{
	AUTO_FREE char *target = realpath(program->path, NULL);
	return !strcmp(basename(program->path), name) ||
	       (target && !strcmp(basename(target), name));
}

void program_free(struct program *program)
{
	free(program->script);
	free(program->path);
}
