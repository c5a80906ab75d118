#include "capture/writer/header.h"

#include <string.h>

#include "base/sys.h"
#include "capture/writer/log_file.h"
#include "capture/writer/pool.h"

enum { SEGMENTS = 8, SMALL_SEGMENT = 16 << 10, SEGMENTS_PER_FOLDER = 32 };

/* A window is read from the start of a segment, and each segment repeats the stacks that it uses.
 */
enum { LARGE_SEGMENT = 4 << 20 };

/* Logs that share a full folder each close their ring early, which takes finer segments. */
static void divide_into_segments(struct log_header *header, const struct settings *settings)
{
	uint64_t total = settings_max_total(settings) ?: UINT64_MAX;
	uint64_t room = MIN(settings->max_size, total) - sizeof *header;
	uint64_t count = MIN(room / LARGE_SEGMENT, LOG_MAX_SEGMENTS);
	if (settings->rotate)
		count = MAX(MAX(count, MIN(MAX(room / SMALL_SEGMENT, 2), SEGMENTS)),
			    room / (total / SEGMENTS_PER_FOLDER));
	if (count < 2)
		return;
	header->segment_count = count;
	header->segment_size = room / count & -8;
}

void header_reset(struct log_writer *writer, uint16_t flags)
{
	const struct identity *identity = &writer->target->identity;
	struct log_header *header = &writer->header;
	/* A forked child has its parent's modules, and may be unable to save their names again. */
	uint8_t saved_names[sizeof header->saved_names];
	memcpy(saved_names, header->saved_names, sizeof saved_names);
	*header = (struct log_header){
		.version = LOG_VERSION,
		.header_size = sizeof *header,
		.machine = arch.machine,
		.flags = flags & ~LOG_FLAG_NO_SAMPLER, /* that was a thread of the parent's */
		.run = identity->run,
		.pid = identity->pid,
		.parent_pid = identity->parent_pid,
		.start_realtime_ns = identity->start_realtime_ns,
		.start_ns = identity->start_ns,
		.end_ns = identity->start_ns,
		.cpu_at_start_ns = identity->cpu_at_start_ns,
		.cpu_end_ns = identity->cpu_at_start_ns,
		.frequency = writer->settings->frequency,
		.ending = LOG_ENDING_AWAITED,
		.engine = header->engine,
		.engine_reason = header->engine_reason,
		.engine_errno = header->engine_errno,
		.unwinder = header->unwinder,
		.segment_count = 1,
		.clock_offset_ms = identity->clock_offset_ns / 1000000 % 1000,
		.clock_offset_s = identity->clock_offset_ns / 1000000000,
	};
	memcpy(header->magic, LOG_MAGIC, sizeof header->magic);
	memcpy(header->comm, identity->name, sizeof header->comm);
	memcpy(header->saved_names, saved_names, sizeof saved_names);
	divide_into_segments(header, writer->settings);
}

void header_publish(struct log_writer *writer)
{
	if (writer->file.bytes && log_file_touch(writer, 0))
		memcpy(writer->file.bytes, &writer->header, sizeof writer->header);
	else if (writer->pool.is_left_out)
		pool_add_totals(writer);
}

void writer_add_flags(struct log_writer *writer, uint16_t flags)
{
	if ((writer->header.flags & flags) == flags)
		return;
	writer->header.flags |= flags;
	header_publish(writer);
}

void writer_set_engine(struct log_writer *writer, enum log_engine engine,
		       enum log_engine_reason reason, int error)
{
	writer->header.engine = engine;
	writer->header.engine_reason = reason;
	writer->header.engine_errno = error;
	header_publish(writer);
}

void writer_set_name(struct log_writer *writer, const char name[16])
{
	memcpy(writer->header.comm, name, sizeof writer->header.comm);
	header_publish(writer);
}

void writer_skip_earlier_cpu(struct log_writer *writer)
{
	writer->header.cpu_begin_ns = writer->header.cpu_at_start_ns;
	header_publish(writer);
}

void writer_account(struct log_writer *writer, uint64_t end_ns, uint64_t cpu_ns, bool was_paused)
{
	struct log_header *header = &writer->header;
	cpu_ns = MAX(cpu_ns, header->cpu_end_ns);
	if (was_paused)
		header->cpu_paused_ns += cpu_ns - header->cpu_end_ns;
	header->cpu_end_ns = cpu_ns;
	header->end_ns = MAX(header->end_ns, end_ns);
	header_publish(writer);
}

void writer_set_ending(struct log_writer *writer, enum log_state state, uint64_t system_cpu_ns,
		       uint64_t children_cpu_ns)
{
	writer->header.state = state;
	writer->header.system_cpu_ns = system_cpu_ns;
	writer->header.children_cpu_ns = children_cpu_ns;
	header_publish(writer);
}
