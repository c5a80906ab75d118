#include "capture/writer/stack_table.h"

#include <string.h>

#include "abi/varint.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/writer/definitions.h"
#include "capture/writer/log.h"

/*
 * A node is found by a hash of its whole path and the log's epoch: 15 bits choose the bucket and
 * 40 more are compared. A forgotten node is merely defined again, so memory stays bounded.
 */
enum { BUCKET_BITS = 15, WAYS = 4, NODE_MASK = LOG_MAX_NODES - 1, FRAMES_PER_RECORD = 128 };

LARGE static _Alignas(32) uint64_t buckets[1 << BUCKET_BITS][WAYS];
LARGE static uint64_t paths[LOG_MAX_DEPTH]; /* paths[i] is the hash of frames i and outwards */
static uint32_t epoch, next_node;

static uint64_t *bucket_of(uint64_t path)
{
	return buckets[path & ((1 << BUCKET_BITS) - 1)];
}

/* Puts entry first, in place of the one at way: the least recently used stands last. */
static void promote(uint64_t *bucket, int way, uint64_t entry)
{
	for (; way > 0; way--)
		bucket[way] = bucket[way - 1];
	bucket[0] = entry;
}

static bool find(uint64_t path, uint32_t *node)
{
	uint64_t *bucket = bucket_of(path);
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

/* Defines the count frames that end at inner, below *node, and moves *node to the innermost. */
static bool define(const struct stack *stack, size_t inner, size_t count, uint32_t *node)
{
	struct record record;
	uint64_t previous_addr = 0;
	uint32_t previous_id = 0;
	record_start(&record);
	record_number(&record, next_node);
	record_number(&record, *node);
	record_number(&record, count);
	for (size_t i = inner + count; i-- > inner;) {
		uint64_t frame = stack->frames[i];
		struct module *module =
			frame & FRAME_IN_MODULE ? modules_by_id(frame_module_id(frame)) : NULL;
		if (module && !define_module(module))
			return false;
		uint32_t id = module ? module->id : 0;
		uint64_t addr = module ? module->start - module->bias + frame_offset(frame)
				: frame & FRAME_IN_MODULE ? 0
							  : frame;
		record_number(&record, zigzag(addr - previous_addr) << 1 | (id != previous_id));
		if (id != previous_id)
			record_number(&record, id);
		previous_addr = addr;
		previous_id = id;
	}
	if (!log_append(LOG_STACK, &record))
		return false;
	for (size_t i = inner + count; i-- > inner;) {
		*node = next_node++;
		promote(bucket_of(paths[i]), WAYS - 1, (paths[i] & ~(uint64_t)NODE_MASK) | *node);
	}
	return true;
}

bool stack_table_intern(const struct stack *stack, uint32_t *node)
{
	if (epoch != log_epoch()) {
		epoch = log_epoch();
		next_node = LOG_FIRST_NODE;
	}
	*node = stack->complete ? LOG_NODE_ROOT : LOG_NODE_TRUNCATED;
	uint64_t path = hash_mix(epoch, (uint64_t)*node << 32);
	for (size_t i = stack->depth; i--;)
		paths[i] = path = hash_mix(path, stack->frames[i]);

	size_t missing = 0;
	while (missing < stack->depth && !find(paths[missing], node))
		missing++;
	if (next_node + missing >= LOG_MAX_NODES) {
		log_set_full();
		return false;
	}
	while (missing) {
		size_t count = missing < FRAMES_PER_RECORD ? missing : FRAMES_PER_RECORD;
		missing -= count;
		if (!define(stack, missing, count, node))
			return false;
	}
	return true;
}
