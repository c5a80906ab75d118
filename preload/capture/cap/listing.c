#include "capture/cap/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "abi/map_times.h"
#include "base/sys.h"
#include "base/text.h"

enum { FIRST_ROOM = 64 << 10, MOST_FILES = 1 << 20, LEAST_HOLE = 64 << 10 };

static bool is_digit(char c, unsigned base)
{
	return (c >= '0' && c <= '9') || (base == 16 && c >= 'a' && c <= 'f');
}

/* Takes a number of least to most digits off the end of the first *length bytes. */
static bool drop_number(const char *name, size_t *length, unsigned base, size_t least, size_t most)
{
	size_t digits = 0;
	while (digits < *length && is_digit(name[*length - 1 - digits], base))
		digits++;
	*length -= digits;
	return digits >= least && digits <= most;
}

static bool drop_text(const char *name, size_t *length, const char *text)
{
	size_t size = strlen(text);
	if (*length < size || memcmp(name + *length - size, text, size) != 0)
		return false;
	*length -= size;
	return true;
}

static bool is_log_stem(const char *name, size_t length)
{
	return drop_number(name, &length, 16, 8, 8) && drop_text(name, &length, "-") &&
	       drop_number(name, &length, 10, 1, 10) && drop_text(name, &length, "-") &&
	       length <= sizeof(struct log_header){0}.comm;
}

static bool is_key(const char *name, size_t length)
{
	return drop_number(name, &length, 16, 10, 10) && drop_text(name, &length, "-") &&
	       drop_number(name, &length, 16, 2, 2 * LOG_MAX_BUILD_ID) && !length;
}

static enum file_kind kind_of(const char *name, size_t *stem)
{
	*stem = strlen(name);
	if (drop_text(name, stem, LOG_SUFFIX))
		return is_log_stem(name, *stem) ? FILE_LOG : FILE_FOREIGN;
	if (drop_text(name, stem, SAVED_MAP_SUFFIX) ||
	    drop_text(name, stem, SAVED_MAP_TIMES_SUFFIX) ||
	    drop_text(name, stem, SAVED_JITDUMP_SUFFIX))
		return is_log_stem(name, *stem) ? FILE_JIT_MAP : FILE_FOREIGN;
	bool is_draft = drop_text(name, stem, ".tmp");
	if (is_draft && !(drop_number(name, stem, 16, 1, 16) && drop_text(name, stem, ".")))
		return FILE_FOREIGN;
	if ((drop_text(name, stem, SAVED_DEBUG_SUFFIX) ||
	     drop_text(name, stem, SAVED_ELF_SUFFIX)) &&
	    is_key(name, *stem))
		return is_draft ? FILE_DRAFT : FILE_NAMES;
	return FILE_FOREIGN;
}

size_t listed_stem_length(const char *name)
{
	size_t stem;
	kind_of(name, &stem);
	return stem;
}

/* A log's size is the room that it has claimed, unless most of it is a hole kept in reserve. */
static uint64_t bytes_of(const struct stat *status)
{
	uint64_t on_disk = status->st_blocks * 512, size = round_up(status->st_size, SMALL_PAGE);
	return size <= 2 * on_disk + LEAST_HOLE ? MAX(size, on_disk) : on_disk;
}

static bool make_room(void **memory, size_t *size, size_t needed)
{
	if (needed <= *size)
		return true;
	size_t larger = *size ? 2 * *size : FIRST_ROOM;
	void *grown = *size ? remap_memory(*memory, *size, larger) : map_memory(larger);
	if (!grown)
		return false;
	*memory = grown;
	*size = larger;
	return true;
}

/* Without room in the table, a file is still counted. */
static void add_file(struct listing *listing, size_t folder, const char *name)
{
	size_t stem, size = strlen(name) + 1;
	enum file_kind kind = kind_of(name, &stem);
	struct stat status;
	if (kind == FILE_FOREIGN || (kind == FILE_LOG) != listing->folders[folder].holds_logs ||
	    stat_at(listing->folders[folder].fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	uint64_t bytes = bytes_of(&status), mtime_ns = timespec_ns(status.st_mtim);
	listing->usage.bytes += bytes;
	listing->usage.logs += kind == FILE_LOG;
	listing->names_bytes += kind == FILE_NAMES ? bytes : 0;
	if (listing->count == MOST_FILES ||
	    !make_room((void **)&listing->files, &listing->files_size,
		       (listing->count + 1) * sizeof *listing->files) ||
	    !make_room((void **)&listing->names, &listing->names_size, listing->names_used + size))
		return;
	listing->files[listing->count++] =
		(struct listed_file){mtime_ns, mtime_ns, bytes, listing->names_used, kind, folder};
	memcpy(listing->names + listing->names_used, name, size);
	listing->names_used += size;
}

static void add_folder(struct listing *listing, int parent, const char *name, bool holds_logs)
{
	struct stat status;
	if (listing->folder_count == LISTED_FOLDERS)
		return;
	long fd = sys(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	listing->folders[listing->folder_count++] = (struct listed_folder){fd, holds_logs};
	if (sys(SYS_fstat, fd, &status) == 0)
		listing->usage.bytes += status.st_blocks * 512;
}

static bool is_user_folder(const char *name)
{
	size_t length = strlen(name);
	return drop_number(name, &length, 10, 1, 10) && drop_text(name, &length, "uid-") && !length;
}

static bool read_folder(struct listing *listing, size_t index, bool has_user_folders)
{
	_Alignas(struct dirent64) char entries[SMALL_PAGE];
	struct listed_folder folder = listing->folders[index];
	long size;
	while ((size = sys(SYS_getdents64, folder.fd, entries, sizeof entries)) > 0)
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
			if (has_user_folders && is_user_folder(entry->d_name))
				add_folder(listing, folder.fd, entry->d_name, folder.holds_logs);
			else
				add_file(listing, index, entry->d_name);
			at += entry->d_reclen;
		}
	return !size;
}

bool listing_open(struct listing *listing, int folder)
{
	*listing = (struct listing){0};
	add_folder(listing, folder, ".", true);
	if (!listing->folder_count)
		return false;
	add_folder(listing, folder, SAVED_FOLDER, false);
	size_t top_count = listing->folder_count;
	bool is_whole = true;
	for (size_t i = 0; i < listing->folder_count; i++)
		is_whole &= read_folder(listing, i, i < top_count);
	return is_whole;
}

void listing_close(struct listing *listing)
{
	for (size_t i = 0; i < listing->folder_count; i++)
		sys(SYS_close, listing->folders[i].fd);
	unmap_memory(listing->files, listing->files_size);
	unmap_memory(listing->names, listing->names_size);
}
