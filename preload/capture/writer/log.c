#include "capture/writer/log.h"

#include <string.h>

#include "abi/varint.h"
#include "base/sys.h"
#include "capture/cap/cap.h"
#include "capture/cap/liveness.h"
#include "capture/writer/log_file.h"
#include "capture/writer/pool.h"

enum {
	RESERVE_BYTES = 64 << 20,
	RESIDENT_BYTES = 256 << 10,
	LEAST_SEGMENT_BYTES = 16 << 10, /* under PSAMP_MAX_TOTAL */
	RETRY_NS = 100 * NS_PER_MS,
};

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

bool writer_lock(struct log_writer *writer)
{
	uint64_t since_ns = writer->backlog.since_ns;
	bool is_stalled =
		since_ns && clock_ns(CLOCK_MONOTONIC) > since_ns + LOCK_PATIENCE_MS * NS_PER_MS;
	return is_stalled ? lock_try(&writer->lock) : lock_wait(&writer->lock);
}

static bool must_wait(struct log_writer *writer)
{
	return writer->segment.retry_ns && clock_ns(CLOCK_MONOTONIC) < writer->segment.retry_ns;
}

/* error is -errno, or 0 if it is the one from before. */
static bool fail_for_disk(struct log_writer *writer, long error)
{
	writer->segment.failure = LOG_LOST_DISK;
	if (error) {
		writer->header.disk_errno = -error;
		writer->segment.retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
	}
	return false;
}

static bool claim(struct log_writer *writer, uint64_t end)
{
	if (end <= writer->cap.log_size || cap_claim_log(writer, end))
		return true;
	writer->segment.failure = LOG_LOST_MAX_TOTAL;
	return false;
}

static bool prepare(struct log_writer *writer, uint64_t start, uint64_t end)
{
	if (must_wait(writer))
		return fail_for_disk(writer, 0);
	if (!claim(writer, end))
		return false;
	uint64_t most = MIN(writer->settings->max_size, writer->cap.log_size);
	long error =
		writer->file.slot ? pool_reach(writer, end) : log_file_reach(writer, end, most);
	if (error)
		return fail_for_disk(writer, error);
	if ((start / SMALL_PAGE != (end - 1) / SMALL_PAGE && !log_file_touch(writer, start)) ||
	    !log_file_touch(writer, end - 1))
		return fail_for_disk(writer, -ENOSPC);
	writer->segment.retry_ns = 0;
	return true;
}

static bool begin_segment(struct log_writer *writer, uint32_t index, uint64_t start_ns,
			  uint64_t cpu_ns)
{
	uint64_t start = sizeof writer->header + index * writer->header.segment_size;
	uint64_t end = writer->header.segment_size ? start + writer->header.segment_size
						   : writer->settings->max_size;
	if ((index && !claim(writer, MIN(end, start + LEAST_SEGMENT_BYTES))) ||
	    !prepare(writer, start, start + sizeof(struct log_segment)))
		return false;
	struct log_segment *head = (struct log_segment *)(writer->file.bytes + start);
	if (index < writer->segment.ever_used) {
		__atomic_store_n(&head->sequence, 0, __ATOMIC_SEQ_CST);
		if (!log_file_clear(writer, start + sizeof *head, end))
			return fail_for_disk(writer, -ENOSPC);
	}
	head->start_ns = start_ns;
	head->cpu_ns = cpu_ns;
	__atomic_store_n(&head->sequence, ++writer->segment.sequence, __ATOMIC_RELEASE);
	log_file_release(writer, writer->segment.resident_from, writer->segment.next);
	writer->segment.index = index;
	writer->segment.ever_used = MAX(writer->segment.ever_used, index + 1);
	writer->segment.start = writer->segment.resident_from = start;
	writer->segment.next = start + sizeof *head;
	writer->segment.end = end;
	writer->epoch++;
	return true;
}

static long create(struct log_writer *writer)
{
	if (writer->pool.is_left_out)
		return -EXFULL;
	long error = log_file_create(writer);
	bool is_full = error == -ENOSPC || error == -EDQUOT;
	return error && !is_full && writer->pool.log ? pool_join(writer) : error;
}

long writer_open(struct log_writer *writer)
{
	if (writer_is_open(writer))
		return 0;
	if (!writer->file.bytes && !must_wait(writer)) {
		writer->header.pid_namespace =
			writer->header.pid_namespace ?: pid_namespace_of(writer->target->proc);
		cap_claim_new_log(writer);
		long error = create(writer);
		if (error)
			fail_for_disk(writer, error);
	}
	return writer->file.bytes && begin_segment(writer, 0, writer->header.start_ns, 0)
		       ? 0
		       : -(long)writer->header.disk_errno;
}

bool writer_append(struct log_writer *writer, enum log_kind kind, const struct record *record)
{
	size_t body_size = record->end - record->body, size = round_up(body_size + 2, 2);
	if (writer->segment.next + size > writer->segment.end) {
		writer->segment.failure = LOG_LOST_MAX_SIZE;
		return false;
	}
	if (!prepare(writer, writer->segment.next, writer->segment.next + size))
		return false;
	/* The kind goes last: a reader of a killed process skips a record that is still pending. */
	uint16_t *word = (uint16_t *)(writer->file.bytes + writer->segment.next);
	__atomic_store_n(word, size / 2, __ATOMIC_RELAXED);
	atomic_signal_fence(memory_order_seq_cst);
	memcpy(word + 1, record->body, body_size);
	__atomic_store_n(word, kind << LOG_SIZE_BITS | size / 2, __ATOMIC_RELEASE);
	writer->segment.next += size;
	if (writer->segment.next - writer->segment.resident_from > RESIDENT_BYTES) {
		log_file_release(writer, writer->segment.resident_from, writer->segment.next);
		writer->segment.resident_from = writer->segment.next & -writer->target->page_size;
	}
	return true;
}

bool writer_rotate(struct log_writer *writer)
{
	const struct segment_cursor *segment = &writer->segment;
	if (!writer->header.segment_size || !writer_is_open(writer))
		return false;
	bool may_wrap = writer->settings->rotate;
	if (!may_wrap && (segment->failure != LOG_LOST_MAX_SIZE ||
			  segment->index + 1 == writer->header.segment_count))
		return false;
	/* A sample too large for any segment must not wipe them all. */
	uint64_t used = segment->next - segment->start;
	if (used <= MIN(writer->header.segment_size / 2, segment->failure == LOG_LOST_MAX_TOTAL
								 ? LEAST_SEGMENT_BYTES / 2
								 : LOG_MAX_NODES))
		return false;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(writer->target->cpu_clock);
	cpu_ns -= MIN(cpu_ns, writer->header.cpu_paused_ns);
	if (segment->failure == LOG_LOST_MAX_SIZE &&
	    begin_segment(writer, (segment->index + 1) % writer->header.segment_count, now_ns,
			  cpu_ns))
		return true;
	/* In a full folder the ring closes early. */
	if (!may_wrap || segment->failure != LOG_LOST_MAX_TOTAL)
		return false;
	writer->header.met_max_total = true;
	return begin_segment(writer, 0, now_ns, cpu_ns);
}

void writer_reserve(struct log_writer *writer)
{
	writer->file.is_reserved = true;
	if (writer_open(writer) < 0)
		return;
	log_file_reserve(writer, MIN(writer->settings->max_size,
				     (writer->segment.next & -RESIDENT_BYTES) + RESERVE_BYTES));
	pool_provide(writer);
}

void writer_trim(struct log_writer *writer)
{
	writer->file.is_reserved = false;
	pool_withdraw(writer);
	if (writer_is_open(writer) && writer->segment.index + 1 == writer->segment.ever_used)
		log_file_trim(writer, writer->segment.next);
}
