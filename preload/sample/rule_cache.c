#include "sample/rule_cache.h"

#include "sample/sys.h"

LARGE _Alignas(64) struct rule_entry rule_buckets[1 << RULE_BUCKET_BITS][2];

static void store(struct rule_entry *entry, struct rule_entry value)
{
	__atomic_store_n(&entry->bits, value.bits, __ATOMIC_RELAXED);
	__atomic_store_n(&entry->check, value.check, __ATOMIC_RELAXED);
}

union rule rule_cache_get(const struct module *module, uint64_t runtime_addr, uint64_t frame)
{
	union rule rule = rule_cache_peek(frame);
	if (rule.kind != RULE_UNKNOWN)
		return rule;
	rule = cfi_learn_rule(module, runtime_addr);
	if (rule.kind != RULE_UNKNOWN) {
		struct rule_entry *bucket = rule_bucket(rule_key(frame));
		store(&bucket[1], bucket[0]);
		store(&bucket[0], (struct rule_entry){rule_key(frame) ^ rule.bits, rule.bits});
	}
	return rule;
}
