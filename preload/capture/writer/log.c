#include "capture/writer/log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "abi/varint.h"
#include "base/arch.h"
#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/log_file.h"
#include "self/process.h"

enum {
	SEGMENTS = 8,
	SMALL_SEGMENT = 16 << 10,
	RESERVE_BYTES = 64 << 20,
	RESIDENT_BYTES = 256 << 10,
	RETRY_NS = 100 * NS_PER_MS,
};

struct log_header log_header;

static struct lock lock;
static uint32_t epoch;
static struct {
	uint64_t sequence;
	uint64_t start, next, end; /* offsets of the segment and of its next record */
	uint64_t resident_from;
	uint64_t retry_ns; /* after the disk has failed us, when to try again */
	enum log_loss failure;
} segment;

void record_start(struct record *record)
{
	record->end = record->body;
}

void record_number(struct record *record, uint64_t value)
{
	record->end = varint_put(record->end, value);
}

void record_bytes(struct record *record, const void *bytes, size_t size)
{
	record_number(record, size);
	memcpy(record->end, bytes, size);
	record->end += size;
}

bool log_lock(void)
{
	return lock_wait(&lock);
}

void log_unlock(void)
{
	lock_release(&lock);
}

void log_reset(uint16_t flags)
{
	lock_reset(&lock);
	epoch++;
	log_file = (struct log_file){0};
	memset(&segment, 0, sizeof segment);
	log_header = (struct log_header){
		.magic = LOG_MAGIC,
		.version = LOG_VERSION,
		.header_size = sizeof log_header,
		.machine = arch.machine,
		.flags = flags,
		.run = process.run,
		.pid = process.pid,
		.parent_pid = process.parent_pid,
		.start_realtime_ns = process.start_realtime_ns,
		.start_ns = process.start_ns,
		.end_ns = process.start_ns,
		.cpu_at_start_ns = process.cpu_at_start_ns,
		.cpu_end_ns = process.cpu_at_start_ns,
		.frequency = process.settings.frequency,
		.engine = log_header.engine,
		.engine_reason = log_header.engine_reason,
		.engine_errno = log_header.engine_errno,
		.unwinder = log_header.unwinder,
		.segment_count = 1,
	};
	sys(SYS_prctl, PR_GET_NAME, log_header.comm);
	if (process.settings.rotate) {
		uint64_t room = process.settings.max_size - sizeof log_header;
		log_header.segment_count = MIN(MAX(room / SMALL_SEGMENT, 2), SEGMENTS);
		log_header.segment_size = room / log_header.segment_count & -8;
	}
}

static bool must_wait(void)
{
	return segment.retry_ns && clock_ns(CLOCK_MONOTONIC) < segment.retry_ns;
}

static bool fail_for_disk(void)
{
	segment.failure = LOG_LOST_DISK;
	if (!must_wait())
		segment.retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
	return false;
}

/* The file has holes, and others can cut it short: never store to it unchecked. */
static bool prepare(uint64_t start, uint64_t end)
{
	if (must_wait() || !log_file_reach(end, process.settings.max_size) ||
	    (start / SMALL_PAGE != (end - 1) / SMALL_PAGE &&
	     !page_is_writable(log_file.bytes + start)) ||
	    !page_is_writable(log_file.bytes + end - 1))
		return fail_for_disk();
	segment.retry_ns = 0;
	return true;
}

static bool begin_segment(uint64_t start_ns, uint64_t cpu_ns)
{
	uint64_t index = segment.sequence % log_header.segment_count;
	uint64_t start = sizeof log_header + index * log_header.segment_size;
	uint64_t end = log_header.segment_size ? start + log_header.segment_size
					       : process.settings.max_size;
	if (!prepare(start, start + sizeof(struct log_segment)))
		return false;
	struct log_segment *head = (struct log_segment *)(log_file.bytes + start);
	if (segment.sequence >= log_header.segment_count) {
		__atomic_store_n(&head->sequence, 0, __ATOMIC_SEQ_CST);
		if (!log_file_clear(start + sizeof *head, end))
			return fail_for_disk();
	}
	head->start_ns = start_ns;
	head->cpu_ns = cpu_ns;
	__atomic_store_n(&head->sequence, ++segment.sequence, __ATOMIC_RELEASE);
	log_file_release(segment.resident_from, segment.next);
	segment.start = segment.resident_from = start;
	segment.next = start + sizeof *head;
	segment.end = end;
	epoch++;
	return true;
}

/* The link names the inode, and is cheaper to read than to follow. */
static uint64_t pid_namespace(void)
{
	char link[32] = {0};
	sys(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid", link, sizeof link - 1);
	const char *digits = text_after(link, "pid:[") ?: "";
	return text_number(&digits, 10);
}

long log_open(void)
{
	if (log_is_open())
		return 0;
	long result = must_wait() ? -EAGAIN : 0;
	if (!result && !log_file.bytes) {
		log_header.pid_namespace = pid_namespace();
		result = log_file_create(&log_header);
	}
	if (!result && begin_segment(process.start_ns, 0))
		return 0;
	fail_for_disk();
	return result ?: -ENOSPC;
}

bool log_is_open(void)
{
	return segment.sequence;
}

uint32_t log_epoch(void)
{
	return epoch;
}

bool log_append(enum log_kind kind, const struct record *record)
{
	size_t body_size = record->end - record->body, size = round_up(body_size + 2, 2);
	if (segment.next + size > segment.end) {
		log_set_full();
		return false;
	}
	if (!prepare(segment.next, segment.next + size))
		return false;
	/* The kind goes last: a reader of a killed process skips a record that is still pending. */
	uint16_t *word = (uint16_t *)(log_file.bytes + segment.next);
	__atomic_store_n(word, size / 2, __ATOMIC_RELAXED);
	atomic_signal_fence(memory_order_seq_cst);
	memcpy(word + 1, record->body, body_size);
	__atomic_store_n(word, kind << LOG_SIZE_BITS | size / 2, __ATOMIC_RELEASE);
	segment.next += size;
	if (segment.next - segment.resident_from > RESIDENT_BYTES) {
		log_file_release(segment.resident_from, segment.next);
		segment.resident_from = segment.next & -process.page_size;
	}
	return true;
}

enum log_loss log_failure(void)
{
	return segment.failure;
}

void log_set_full(void)
{
	segment.failure = LOG_LOST_MAX_SIZE;
}

bool log_rotate(void)
{
	/* A sample too large for any segment must not wipe them all. */
	bool well_used =
		segment.next - segment.start > MIN(log_header.segment_size / 2, LOG_MAX_NODES);
	return log_header.segment_size && segment.failure == LOG_LOST_MAX_SIZE && well_used &&
	       begin_segment(clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

void log_publish_header(void)
{
	if (log_file.bytes && page_is_writable(log_file.bytes))
		memcpy(log_file.bytes, &log_header, sizeof log_header);
}

void log_reserve(void)
{
	if (log_open() == 0)
		log_file_reserve(MIN(process.settings.max_size,
				     (segment.next & -RESIDENT_BYTES) + RESERVE_BYTES));
}

void log_trim(void)
{
	if (log_is_open() && segment.sequence <= log_header.segment_count)
		log_file_trim(segment.next);
}
