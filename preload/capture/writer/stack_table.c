#include "capture/writer/stack_table.h"

#include <string.h>

#include "abi/varint.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/runtimes/functions.h"
#include "capture/writer/definitions.h"
#include "capture/writer/log.h"

/*
 * A node is found by a hash of its whole path and the log's epoch: up to 15 bits choose the bucket
 * and 40 more are compared. A forgotten node is merely defined again, so memory stays bounded.
 */
enum { FEWEST_BUCKETS = 1 << 10, MOST_BUCKETS = 1 << 15, WAYS = 4 };
enum { NODE_MASK = LOG_MAX_NODES - 1, FRAMES_PER_RECORD = 96 };

/* The buckets follow the current stack's paths: words[i] is the hash of frames i and outwards. */
static size_t table_bytes(size_t bucket_count)
{
	return (LOG_MAX_DEPTH + bucket_count * WAYS) * sizeof(uint64_t);
}

static uint64_t *bucket_of(const struct stack_table *table, uint64_t path)
{
	return table->words + LOG_MAX_DEPTH + (path & (table->bucket_count - 1)) * WAYS;
}

bool stack_table_open(struct stack_table *table)
{
	if (!table->words && (table->words = map_memory(table_bytes(FEWEST_BUCKETS))))
		table->bucket_count = FEWEST_BUCKETS;
	return table->words;
}

void stack_table_free(struct stack_table *table)
{
	unmap_memory(table->words, table_bytes(table->bucket_count));
	*table = (struct stack_table){0};
}

/* An entry lacks the bit that would choose its new bucket, so both get it and one copy ages out. */
static void grow(struct stack_table *table)
{
	size_t count = table->bucket_count;
	uint64_t *words = remap_memory(table->words, table_bytes(count), table_bytes(2 * count));
	table->added = 0;
	if (!words)
		return;
	table->words = words;
	uint64_t *buckets = bucket_of(table, 0);
	memcpy(buckets + count * WAYS, buckets, count * WAYS * sizeof *buckets);
	table->bucket_count = 2 * count;
}

/* Puts entry first, in place of the one at way: the least recently used stands last. */
static void promote(uint64_t *bucket, int way, uint64_t entry)
{
	for (; way > 0; way--)
		bucket[way] = bucket[way - 1];
	bucket[0] = entry;
}

static bool find(const struct stack_table *table, uint64_t path, uint32_t *node)
{
	uint64_t *bucket = bucket_of(table, path);
	/* A store always follows. If a load came first, a fresh page would fault twice. */
	__atomic_fetch_or(bucket, 0, __ATOMIC_RELAXED);
	for (int way = 0; way < WAYS; way++) {
		if ((bucket[way] ^ path) > NODE_MASK || !bucket[way])
			continue;
		*node = bucket[way] & NODE_MASK;
		promote(bucket, way, bucket[way]);
		return true;
	}
	return false;
}

struct logged_frame {
	uint64_t address;
	uint32_t module, line;
};

/* Defines what the frame lies in. If that has been forgotten, it becomes an unknown address. */
static bool define_frame(struct log_writer *writer, uint64_t frame, struct logged_frame *logged)
{
	*logged = (struct logged_frame){0};
	if (frame_kind(frame) == FRAME_NATIVE) {
		struct module *module = modules_by_id(writer->target, frame_module_id(frame));
		if (module)
			*logged = (struct logged_frame){
				module->start - module->bias + frame_offset(frame), module->id, 0};
		return !module || define_module(writer, module);
	}
	if (frame_kind(frame) != FRAME_INTERPRETED) {
		logged->address = frame;
		return true;
	}
	uint32_t id = payload_function(frame_payload(frame)), line = payload_line(frame);
	bool is_known = false;
	if (!id)
		*logged = (struct logged_frame){line, LOG_IN_MARK, 0};
	else if (!define_function(writer, id, &is_known))
		return false;
	if (is_known)
		*logged = (struct logged_frame){id, LOG_IN_FUNCTION, line};
	return true;
}

/* Defines the count frames that end at inner, below *node, and moves *node to the innermost. */
static bool define(struct log_writer *writer, const uint64_t *frames, size_t inner, size_t count,
		   uint32_t *node)
{
	struct stack_table *table = &writer->stacks;
	struct record record;
	struct logged_frame previous = {0};
	record_start(&record);
	record_number(&record, table->next_node);
	record_number(&record, *node);
	record_number(&record, count);
	for (size_t i = inner + count; i-- > inner;) {
		struct logged_frame frame;
		if (!define_frame(writer, frames[i], &frame))
			return false;
		bool moves = frame.module != previous.module;
		record_number(&record, zigzag(frame.address - previous.address) << 1 | moves);
		if (moves)
			record_number(&record, frame.module);
		if (frame.module == LOG_IN_FUNCTION)
			record_number(&record, frame.line);
		previous = frame;
	}
	if (!writer_append(writer, LOG_STACK, &record))
		return false;
	for (size_t i = inner + count; i-- > inner;) {
		*node = table->next_node++;
		promote(bucket_of(table, table->words[i]), WAYS - 1,
			(table->words[i] & ~(uint64_t)NODE_MASK) | *node);
	}
	return true;
}

bool stack_table_intern(struct log_writer *writer, const uint64_t *frames, size_t depth,
			uint32_t *node)
{
	struct stack_table *table = &writer->stacks;
	if (!stack_table_open(table)) {
		writer->segment.failure = LOG_LOST_DISK;
		writer->header.disk_errno = ENOMEM;
		return false;
	}
	if (table->added > table->bucket_count && table->bucket_count < MOST_BUCKETS)
		grow(table);
	if (table->epoch != writer->epoch) {
		table->epoch = writer->epoch;
		table->added = 0;
		table->next_node = LOG_FIRST_NODE;
	}
	uint64_t path = hash_pair(table->epoch, *node);
	for (size_t i = depth; i--;)
		table->words[i] = path = hash_mix(path, frames[i]);

	size_t missing = 0;
	while (missing < depth && !find(table, table->words[missing], node))
		missing++;
	if (table->next_node + missing >= LOG_MAX_NODES) {
		writer->segment.failure = LOG_LOST_MAX_SIZE;
		return false;
	}
	table->added += missing;
	while (missing) {
		size_t count = missing < FRAMES_PER_RECORD ? missing : FRAMES_PER_RECORD;
		missing -= count;
		if (!define(writer, frames, missing, count, node))
			return false;
	}
	return true;
}
