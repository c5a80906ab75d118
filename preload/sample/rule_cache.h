/* The rule for each frame seen so far. Any number of threads may use it at once. */
#pragma once
#include "sample/cfi.h"

enum { RULE_BUCKET_BITS = 14 };

/* check is key ^ bits, so that an entry which two writers have mixed matches no key. */
struct rule_entry {
	uint64_t check, bits;
};

extern struct rule_entry rule_buckets[1 << RULE_BUCKET_BITS][2];

union rule rule_cache_fill(struct rule_entry bucket[2], uint64_t key, const struct module *module,
			   uint64_t runtime_addr);

/* frame is frame_in(module, runtime_addr), which no later module repeats. */
static inline union rule rule_cache_get(const struct module *module, uint64_t runtime_addr,
					uint64_t frame)
{
	uint64_t key = frame * 0x9e3779b97f4a7c15;
	struct rule_entry *bucket = rule_buckets[key >> (64 - RULE_BUCKET_BITS)];
	for (int way = 0; way < 2; way++) {
		uint64_t bits = __atomic_load_n(&bucket[way].bits, __ATOMIC_RELAXED);
		if ((__atomic_load_n(&bucket[way].check, __ATOMIC_RELAXED) ^ bits) == key)
			return (union rule){.bits = bits};
	}
	return rule_cache_fill(bucket, key, module, runtime_addr);
}
