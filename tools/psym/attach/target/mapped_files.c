#include "psym/attach/target/mapped_files.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

/* A linker may start each segment on a later page of memory than of the file. */
enum { MOST_PAGES_OF_PADDING = 32, MOST_COPIED_BYTES = 256 << 20 };

static void on_bus_error(int number, siginfo_t *fault, void *context)
{
	(void)context;
	size_t page_size = getauxval(AT_PAGESZ);
	if (fault->si_code == BUS_ADRERR &&
	    mmap((void *)((uintptr_t)fault->si_addr & -page_size), page_size,
		 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != MAP_FAILED)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void mapped_files_survive_truncation(void)
{
	struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
	sigaction(SIGBUS, &action, NULL);
	sigaddset(&action.sa_mask, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

const Elf64_Phdr *mapped_file_segments(const struct mapped_file *file, size_t *count)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
	bool is_sound = file->size >= sizeof *header && !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
			header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phoff <= file->size &&
			header->e_phoff % 8 == 0 &&
			header->e_phnum <= (file->size - header->e_phoff) / sizeof(Elf64_Phdr);
	*count = is_sound ? header->e_phnum : 0;
	return is_sound ? (const Elf64_Phdr *)(file->bytes + header->e_phoff) : NULL;
}

static uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

/*
 * Devices cannot be compared: overlayfs and btrfs give stat another one, and overlayfs may add high
 * bits to the inode. A file that was written after it was mapped is a new one under an old number.
 */
static bool is_file_of(const struct stat *status, const struct mapping *mapping,
		       uint64_t realtime_ns)
{
	return S_ISREG(status->st_mode) && (uint32_t)status->st_ino == (uint32_t)mapping->inode &&
	       MIN(timespec_ns(status->st_mtim), timespec_ns(status->st_ctim)) <= realtime_ns;
}

static struct mapped_file *keep(mapped_files *files, struct mapped_file file)
{
	return *vector_add(files) = memcpy(xmalloc(sizeof file), &file, sizeof file);
}

static struct mapped_file *map_path(mapped_files *files, const char *path,
				    const struct stat *status)
{
	for (size_t i = 0; i < files->count; i++) {
		const struct stat *known = &files->at[i]->status;
		if (known->st_ino == status->st_ino && known->st_dev == status->st_dev &&
		    known->st_size == status->st_size &&
		    timespec_ns(known->st_mtim) == timespec_ns(status->st_mtim))
			return files->at[i];
	}
	struct mapped_file file = {.fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
	if (file.fd < 0)
		return NULL;
	if (!fstat(file.fd, &file.status) && file.status.st_ino == status->st_ino) {
		file.size = (size_t)file.status.st_size;
		file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, file.fd, 0);
		if (file.bytes != MAP_FAILED)
			return keep(files, file);
	}
	close(file.fd);
	return NULL;
}

static struct mapped_file *find_file(mapped_files *files, const struct target *target,
				     const struct mapping *mapping, uint64_t realtime_ns)
{
	AUTO_FREE char *range = xformat("/map_files/%lx-%lx", mapping->start, mapping->end);
	/* The kernel gives the path from the process's root or from ours, depending on who asks. */
	const char *places[][3] = {
		{target->root, "", mapping->path}, {target->proc, "/root", mapping->path},
		{"", "", mapping->path},	   {target->proc, "/exe", ""},
		{target->proc, range, ""},
	};
	struct mapped_file *file = NULL;
	for (size_t i = 0; i < COUNT_OF(places) && !file; i++) {
		AUTO_FREE char *path = xformat("%s%s%s", places[i][0], places[i][1], places[i][2]);
		struct stat status;
		if (!stat(path, &status) && is_file_of(&status, mapping, realtime_ns))
			file = map_path(files, path, &status);
	}
	return file;
}

/* Puts each segment that cannot have changed at its offset in the file. */
static struct mapped_file *copy_segments(mapped_files *files, struct target *target,
					 const struct mapped_file *head, uint64_t head_addr)
{
	size_t count, size = head->size;
	const Elf64_Phdr *segments = mapped_file_segments(head, &count), *first = NULL;
	for (const Elf64_Phdr *at = segments; at < segments + count; at++)
		if (at->p_type == PT_LOAD && at->p_offset < MOST_COPIED_BYTES &&
		    at->p_filesz < MOST_COPIED_BYTES)
			size = MAX(size, at->p_offset + at->p_filesz);
	uint8_t *bytes =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bytes == MAP_FAILED)
		return NULL;
	for (const Elf64_Phdr *at = segments; at < segments + count; at++) {
		if (at->p_type != PT_LOAD || at->p_flags & PF_W || at->p_offset > size ||
		    at->p_filesz > size - at->p_offset)
			continue;
		first = first ?: at;
		target_read(target, head_addr + at->p_vaddr - first->p_vaddr, bytes + at->p_offset,
			    at->p_filesz);
	}
	return keep(files, (struct mapped_file){.bytes = bytes, .size = size, .fd = -1});
}

/* Whether this header, at head_addr, puts code where the mapping has it. */
static bool explains(const struct mapped_file *head, uint64_t head_addr,
		     const struct mapping *mapping)
{
	size_t count;
	const Elf64_Phdr *segments = mapped_file_segments(head, &count), *first = NULL;
	for (const Elf64_Phdr *at = segments; at < segments + count; at++) {
		if (at->p_type != PT_LOAD)
			continue;
		first = first ?: at;
		if (at->p_flags & PF_X && head_addr + at->p_vaddr - first->p_vaddr - at->p_offset ==
						  mapping->start - mapping->file_offset)
			return true;
	}
	return false;
}

static struct mapped_file *copy_from_memory(mapped_files *files, struct target *target,
					    const struct mapping *mapping)
{
	uint64_t page[512], head_addr = mapping->start - mapping->file_offset;
	struct mapped_file head = {.bytes = (const uint8_t *)page, .size = sizeof page};
	for (int i = 0; i < MOST_PAGES_OF_PADDING; i++, head_addr -= target->page_size)
		if (target_read(target, head_addr, page, sizeof page) &&
		    explains(&head, head_addr, mapping))
			return copy_segments(files, target, &head, head_addr);
	return NULL;
}

struct mapped_file *mapped_files_open(mapped_files *files, struct target *target,
				      const struct mapping *mapping, uint64_t realtime_ns)
{
	return find_file(files, target, mapping, realtime_ns)
		       ?: copy_from_memory(files, target, mapping);
}

void mapped_files_trim(mapped_files *files, size_t most_unused)
{
	size_t unused = 0;
	for (size_t i = 0; i < files->count; i++)
		unused += !files->at[i]->user_count;
	for (size_t i = files->count; unused > most_unused && i--;) {
		struct mapped_file *file = files->at[i];
		if (file->user_count)
			continue;
		munmap((void *)file->bytes, file->size);
		if (file->fd >= 0)
			close(file->fd);
		free(file);
		files->at[i] = files->at[--files->count];
	}
}
