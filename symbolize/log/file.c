#include "log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/log_pool.h"
#include "base/intmap.h"

#define MAX_SEGMENT_SIZE (UINT64_C(1) << 40)
#define MAX_TIME_NS (UINT64_C(1) << 62)
#define MAX_CPU_NS (UINT64_C(1) << 60)

enum { MIN_HEADER_SIZE = offsetof(struct log_header, run), MAX_HEADER_SIZE = 1 << 16 };

struct error *log_open_bytes(const struct log_input *file, int *fd)
{
	*fd = -1;
	if (file->data)
		return NULL;
	/* Opening a FIFO would wait for a writer. */
	*fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (*fd < 0)
		return error_from_errno(
			errno == EACCES ? "logs are private: run psym as their owner or root"
					: NULL,
			"cannot open %s", file->path);
	struct stat status;
	if (!fstat(*fd, &status) && S_ISREG(status.st_mode))
		return NULL;
	close(*fd);
	*fd = -1;
	return error_with_remedy(
		"psym reads folders and regular files; save a stream to a file first",
		"%s is not a regular file", file->path);
}

static long read_file(int fd, uint64_t offset, void *out, size_t size)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)out + done, size - done, (off_t)(offset + done)));
		if (got <= 0)
			return got < 0 ? -1 : (long)done;
		done += (size_t)got;
	}
	return (long)done;
}

static bool is_pool(const struct log_input *file)
{
	return !file->data && !file->slot && file->header.flags & LOG_FLAG_POOL;
}

static size_t within(uint64_t end, uint64_t offset, size_t size)
{
	return offset < end ? MIN(size, end - offset) : 0;
}

long log_read_at(const struct log_input *file, int fd, uint64_t offset, void *out, size_t size)
{
	if (file->data) {
		if ((size = within(file->size, offset, size)))
			memcpy(out, file->data + offset, size);
		return (long)size;
	}
	if (is_pool(file))
		size = within(offsetof(struct log_pool, slot_count), offset, size);
	if (!file->slot)
		return read_file(fd, offset, out, size);
	/* A running process may have moved its log since the last read. */
	struct pool_slot slot = {0};
	if (read_file(fd, offsetof(struct log_pool, slots) + (file->slot - 1) * sizeof slot, &slot,
		      sizeof slot) < 0)
		return -1;
	return read_file(fd, (uint64_t)slot.start * POOL_PAGE + offset, out,
			 within((uint64_t)slot.size * POOL_PAGE, offset, size));
}

uint64_t log_skip_hole(const struct log_input *file, int fd, uint64_t offset)
{
	if (file->data || file->slot)
		return offset;
	off_t data = lseek(fd, (off_t)offset, SEEK_DATA);
	return data >= 0 ? (uint64_t)data : errno == ENXIO ? UINT64_MAX : offset;
}

uint32_t log_count_slots(const struct log_input *file)
{
	uint32_t count = 0;
	int fd = -1;
	if (is_pool(file))
		error_free(log_open_bytes(file, &fd));
	if (fd < 0)
		return 0;
	read_file(fd, offsetof(struct log_pool, slot_count), &count, sizeof count);
	close(fd);
	return MIN(count, POOL_SLOTS);
}

static struct error *wrong_file(const struct log_input *file)
{
	const char *magic = file->header.magic;
	const char *remedy = "name a recording's folder, such as psamp.data, or a pack";
	if (!memcmp(magic, "PERFILE2", strlen("PERFILE2")))
		remedy = "it is perf's: read it with perf report, or record again with psym record";
	else if (!memcmp(magic, "\177ELF", strlen("\177ELF")))
		remedy = "it is a program: profile it with psym record -- PROGRAM";
	return error_with_remedy(remedy, "%s is not a psamp recording", file->path);
}

static const char *header_fault(const struct log_header *header)
{
	if (!header->version)
		return "its version is 0";
	if (header->header_size < MIN_HEADER_SIZE || header->header_size > MAX_HEADER_SIZE ||
	    header->header_size % 2)
		return "its size is impossible";
	if (header->segment_size && header->segment_count > LOG_MAX_SEGMENTS)
		return "it has more than 65,536 segments, which is the limit";
	if (header->segment_size &&
	    (!header->segment_count || header->segment_size < sizeof(struct log_segment) ||
	     header->segment_size > MAX_SEGMENT_SIZE))
		return "its segments are impossible";
	if ((header->start_realtime_ns | header->start_ns | header->end_ns) >= MAX_TIME_NS ||
	    (header->cpu_end_ns | header->children_cpu_ns) >= MAX_CPU_NS)
		return "its times are impossible";
	return NULL;
}

static struct error *check_header(struct log_input *file, size_t size)
{
	struct log_header *header = &file->header;
	if (memcmp(header->magic, LOG_MAGIC, MIN(size, sizeof header->magic)) != 0)
		return wrong_file(file);
	if (header->version > LOG_VERSION)
		return error_with_remedy("read it with a newer psym",
					 "%s has log format %u, and this psym reads up to %d",
					 file->path, header->version, LOG_VERSION);
	if (size < MIN_HEADER_SIZE || size < MIN(header->header_size, sizeof *header))
		return error_with_remedy("copy the recording again",
					 "%s is cut at byte %zu, inside its header", file->path,
					 size);
	if (header->header_size < sizeof *header && header->header_size >= MIN_HEADER_SIZE)
		memset((char *)header + header->header_size, 0,
		       sizeof *header - header->header_size);
	if (header->flags & LOG_FLAG_POOL) /* it stands for no one process */
		header->state = LOG_EXITED;
	const char *fault = header_fault(header);
	if (fault)
		return error_with_remedy("copy the recording again",
					 "the header of %s is damaged: %s", file->path, fault);
	return NULL;
}

struct error *log_read_header(struct log_input *file, bool *is_blank)
{
	*is_blank = false;
	int fd;
	struct error *error = log_open_bytes(file, &fd);
	if (error)
		return error;
	file->header = (struct log_header){0};
	long size = log_read_at(file, fd, 0, &file->header, sizeof file->header);
	if (size < 0)
		error = error_from_errno(NULL, "cannot read %s", file->path);
	if (fd >= 0)
		close(fd);
	if (error)
		return error;
	*is_blank = !memcmp(&file->header, &(struct log_header){0}, sizeof file->header);
	if (*is_blank)
		return error_with_remedy("if psamp made it, the disk was full or the process was "
					 "killed as it started",
					 "%s is %s, not a psamp recording", file->path,
					 size ? "blank" : "empty");
	return check_header(file, (size_t)size);
}

struct comm log_comm(const struct log_header *header)
{
	struct comm comm = {0};
	memcpy(comm.text, header->comm, sizeof header->comm);
	return comm;
}

uint64_t image_key(const struct log_header *header)
{
	uint64_t key = hash_mix(hash_mix(1, header->run), header->pid_namespace);
	return hash_mix(hash_mix(key, header->pid), header->start_ns);
}
