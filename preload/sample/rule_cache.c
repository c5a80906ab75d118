#include "sample/rule_cache.h"

_Alignas(64) struct rule_entry rule_buckets[1 << RULE_BUCKET_BITS][2];

static void store(struct rule_entry *entry, struct rule_entry value)
{
	__atomic_store_n(&entry->bits, value.bits, __ATOMIC_RELAXED);
	__atomic_store_n(&entry->check, value.check, __ATOMIC_RELAXED);
}

union rule rule_cache_fill(struct rule_entry bucket[2], uint64_t key, const struct module *module,
			   uint64_t runtime_addr)
{
	union rule rule = cfi_learn_rule(module, runtime_addr);
	if (rule.kind != RULE_UNKNOWN) {
		store(&bucket[1], bucket[0]);
		store(&bucket[0], (struct rule_entry){key ^ rule.bits, rule.bits});
	}
	return rule;
}
