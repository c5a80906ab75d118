#include "sample/rule_cache.h"

#include "sample/sys.h"

enum { SHORTEST_LONG_ROW = 8, MOST_SPREAD = 4 << 10 };

LARGE _Alignas(64) struct rule_entry rule_buckets[1 << RULE_BUCKET_BITS][RULE_WAYS];

static void store(struct rule_entry *entry, struct rule_entry value)
{
	__atomic_store_n(&entry->bits, value.bits, __ATOMIC_RELAXED);
	__atomic_store_n(&entry->check, value.check, __ATOMIC_RELAXED);
}

/* The oldest entry makes way. */
static void insert(struct rule_entry *bucket, uint64_t first, uint64_t last, union rule rule)
{
	rule.reach = last - first;
	for (int way = RULE_WAYS - 1; way; way--)
		store(&bucket[way], bucket[way - 1]);
	store(&bucket[0], (struct rule_entry){first ^ rule_scatter(rule.bits), rule.bits});
}

/* Rows of one granule would otherwise drive each other out for ever. */
static bool is_full_of_own(const struct rule_entry *bucket, uint64_t frame)
{
	for (int way = 0; way < RULE_WAYS; way++)
		if ((bucket[way].check ^ rule_scatter(bucket[way].bits) ^ frame) >= RULE_GRANULE)
			return false;
	return true;
}

static void insert_long_row(uint64_t first, uint64_t last, union rule rule)
{
	for (union rule known; first <= last; first = round_up(first + 1, RULE_GRANULE)) {
		struct rule_entry *bucket = rule_bucket_of_granule(first);
		uint64_t stop = MIN(last, first | (RULE_GRANULE - 1));
		if (!rule_bucket_has(bucket, first, &known) && !is_full_of_own(bucket, first))
			insert(bucket, first, stop, rule);
	}
}

static union rule learn(const struct module *module, uint64_t runtime_addr, uint64_t frame)
{
	struct code_span row;
	union rule rule = cfi_learn_rule(module, runtime_addr, &row), known;
	if (rule.kind == RULE_UNKNOWN)
		return rule;
	uint64_t block = frame & -(uint64_t)MOST_SPREAD;
	uint64_t first = frame - MIN(runtime_addr - row.start, frame - block);
	uint64_t last = frame + MIN(row.end - 1 - runtime_addr, block + MOST_SPREAD - 1 - frame);
	if (row.end - row.start >= SHORTEST_LONG_ROW)
		insert_long_row(first, last, rule);
	if (!rule_bucket_has(rule_bucket_of_granule(frame), frame, &known))
		insert(rule_bucket_of_frame(frame), frame, frame, rule);
	return rule;
}

union rule rule_cache_get(const struct module *module, uint64_t runtime_addr, uint64_t frame)
{
	union rule rule = rule_cache_peek(frame);
	rule.reach = 0;
	return rule.kind == RULE_UNKNOWN ? learn(module, runtime_addr, frame) : rule;
}
