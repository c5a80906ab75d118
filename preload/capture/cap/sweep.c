#include "capture/cap/sweep.h"

#include <fcntl.h>
#include <string.h>

#include "abi/excess.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/cap/liveness.h"

#define FOR_EVER UINT64_MAX
#define DRAFT_LASTS_NS (60 * NS_PER_S)

/* Finding out who uses saved names takes every log's header, which few of them are not worth. */
enum { NAMES_MATTER_FROM = 16 };

struct sweeper {
	const struct sweep *sweep;
	struct listing listing;
	uint64_t own_namespace;
	uid_t user;
	/* For each bit of log_header.saved_names, the time of the latest log that has it. */
	uint64_t bit_used_ns[SAVED_NAMES_BITS];
};

static int folder_of(const struct sweeper *sweeper, const struct listed_file *file)
{
	return sweeper->listing.folders[file->folder].fd;
}

/* Returns its descriptor if the file is a log of ours, or else -errno. */
static int open_log(const struct sweeper *sweeper, const struct listed_file *file,
		    struct log_header *header)
{
	long fd = sys(SYS_openat, folder_of(sweeper, file), listed_name(&sweeper->listing, file),
		      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fd;
	*header = (struct log_header){0};
	if (sys(SYS_pread64, fd, header, sizeof *header, 0) < (long)LOG_FIRST_HEADER_SIZE ||
	    memcmp(header->magic, LOG_MAGIC, sizeof header->magic) != 0 ||
	    header->version > LOG_VERSION) {
		sys(SYS_close, fd);
		return -EINVAL;
	}
	if (header->header_size < sizeof *header) {
		header->is_locked = false;
		memset(header->saved_names, 0xff, sizeof header->saved_names);
	}
	return fd;
}

static void note_use(struct sweeper *sweeper, const struct log_header *header, uint64_t used_ns)
{
	for (size_t byte = 0; byte < sizeof header->saved_names; byte++)
		for (unsigned bits = header->saved_names[byte]; bits; bits &= bits - 1) {
			uint64_t *latest_ns = &sweeper->bit_used_ns[8 * byte + __builtin_ctz(bits)];
			*latest_ns = MAX(*latest_ns, used_ns);
		}
}

/* No log that is later than this needs the file. */
static uint64_t names_used_ns(const struct sweeper *sweeper, const struct listed_file *file)
{
	const char *name = listed_name(&sweeper->listing, file);
	struct saved_bits bits = saved_bits(name, listed_stem_length(name));
	return MAX(file->mtime_ns,
		   MIN(sweeper->bit_used_ns[bits.first], sweeper->bit_used_ns[bits.second]));
}

/* The time of the log to which a map belongs, or 0 if that is gone. */
static uint64_t map_used_ns(const struct sweeper *sweeper, const struct listed_file *file)
{
	const struct listing *listing = &sweeper->listing;
	const char *name = listed_name(listing, file);
	char log[64];
	struct stat status;
	FORMAT(log, "%.*s" LOG_SUFFIX, (int)listed_stem_length(name), name);
	for (size_t i = 0; i < listing->folder_count; i++) {
		long error = listing->folders[i].holds_logs ? stat_at(listing->folders[i].fd, log,
								      &status, AT_SYMLINK_NOFOLLOW)
							    : -ENOENT;
		if (error != -ENOENT)
			return error ? FOR_EVER : MAX(timespec_ns(status.st_mtim), 1);
	}
	return 0;
}

/* Gives names and maps the time of the last log that needs them, so that they go right after it. */
static void date_files(struct sweeper *sweeper)
{
	struct listing *listing = &sweeper->listing;
	struct listed_file *end = listing->files + listing->count;
	struct log_header header;
	bool names_matter =
		listing->names_bytes > sweeper->sweep->down_to.bytes / NAMES_MATTER_FROM;
	for (struct listed_file *file = listing->files; names_matter && file < end; file++) {
		int fd = file->kind == FILE_LOG ? open_log(sweeper, file, &header) : -ENOENT;
		if (fd >= 0) {
			note_use(sweeper, &header, file->used_ns);
			sys(SYS_close, fd);
		}
		/* Another user's log has its names in that user's folder. */
		names_matter = fd >= 0 || fd == -ENOENT || fd == -EINVAL || fd == -EACCES;
	}
	for (struct listed_file *file = listing->files; file < end; file++)
		if (file->kind == FILE_NAMES)
			file->used_ns = names_matter ? names_used_ns(sweeper, file) : FOR_EVER;
		else if (file->kind == FILE_JIT_MAP)
			file->used_ns = map_used_ns(sweeper, file) ?: file->mtime_ns;
}

/* A process that starts to use saved names touches them. */
static bool unlink_file(struct sweeper *sweeper, const struct listed_file *file)
{
	const char *name = listed_name(&sweeper->listing, file);
	struct stat status;
	if (stat_at(folder_of(sweeper, file), name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    (sweeper->user && status.st_uid != sweeper->user) ||
	    timespec_ns(status.st_mtim) != file->mtime_ns ||
	    sys(SYS_unlinkat, folder_of(sweeper, file), name, 0) < 0)
		return false;
	sweeper->listing.usage.bytes -= file->bytes;
	return true;
}

static void count_removal(const struct sweep *sweep, const struct log_header *header)
{
	struct log_removals *removals = sweep->removals;
	uint64_t begin_ns = header->flags & LOG_FLAG_FORKED ? 0 : header->cpu_at_start_ns;
	uint64_t end_ns = header->start_realtime_ns + excess(header->end_ns, header->start_ns);
	removals->first_ns = removals->first_ns ?: clock_ns(CLOCK_REALTIME);
	removals->until_ns = MAX(removals->until_ns, end_ns);
	removals->logs++;
	removals->cpu_ns += excess(header->cpu_end_ns,
				   MAX(begin_ns, header->cpu_begin_ns) + header->cpu_paused_ns);
	sweep->after_removal(sweep->argument);
}

static void remove_log(struct sweeper *sweeper, const struct listed_file *file)
{
	struct usage *usage = &sweeper->listing.usage;
	struct log_header header;
	int fd = open_log(sweeper, file, &header);
	if (fd == -EINVAL || fd == -ENOENT)
		*usage = (struct usage){usage->bytes - file->bytes, usage->logs - 1};
	if (fd < 0)
		return;
	bool has_ended = log_has_ended(fd, &header, sweeper->own_namespace);
	sys(SYS_close, fd);
	if (has_ended && unlink_file(sweeper, file)) {
		usage->logs--;
		count_removal(sweeper->sweep, &header);
	} else {
		note_use(sweeper, &header, FOR_EVER);
	}
}

static bool is_unused(const struct sweeper *sweeper, const struct listed_file *file)
{
	if (file->kind == FILE_DRAFT)
		return clock_ns(CLOCK_REALTIME) > file->mtime_ns + DRAFT_LASTS_NS;
	if (file->kind == FILE_JIT_MAP)
		return !map_used_ns(sweeper, file);
	return file->used_ns != FOR_EVER && names_used_ns(sweeper, file) <= file->used_ns;
}

static bool goes_first(const struct listed_file *a, const struct listed_file *b)
{
	return a->used_ns != b->used_ns ? a->used_ns < b->used_ns : a->kind < b->kind;
}

static void sift_down(struct listed_file *heap, size_t count, size_t at)
{
	struct listed_file file = heap[at];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && goes_first(&heap[child + 1], &heap[child]);
		if (!goes_first(&heap[child], &file))
			break;
		heap[at] = heap[child];
	}
	heap[at] = file;
}

static bool exceeds(struct usage usage, struct usage limit)
{
	return usage.bytes > limit.bytes || usage.logs > limit.logs;
}

static void remove_oldest(struct sweeper *sweeper)
{
	struct listing *listing = &sweeper->listing;
	struct listed_file *heap = listing->files;
	for (size_t i = listing->count / 2; i--;)
		sift_down(heap, listing->count, i);
	uint64_t latest_ns = 0;
	for (size_t count = listing->count; count--;) {
		struct listed_file file = *heap;
		/* What goes with the last log is not left behind. */
		if (!exceeds(listing->usage, sweeper->sweep->down_to) && file.used_ns > latest_ns)
			break;
		latest_ns = file.used_ns;
		*heap = heap[count];
		sift_down(heap, count, 0);
		if (file.kind == FILE_LOG)
			remove_log(sweeper, &file);
		else if (is_unused(sweeper, &file))
			unlink_file(sweeper, &file);
	}
}

bool sweep_folder(const struct sweep *sweep, struct usage *left)
{
	struct sweeper *sweeper = map_memory(sizeof *sweeper);
	if (!sweeper)
		return false;
	sweeper->sweep = sweep;
	bool is_listed = listing_open(&sweeper->listing, sweep->folder);
	if (is_listed && exceeds(sweeper->listing.usage, sweep->from)) {
		sweeper->own_namespace = pid_namespace_of("/proc/self");
		sweeper->user = sys(SYS_geteuid);
		date_files(sweeper);
		remove_oldest(sweeper);
	}
	if (is_listed)
		*left = sweeper->listing.usage;
	listing_close(&sweeper->listing);
	unmap_memory(sweeper, sizeof *sweeper);
	return is_listed;
}
