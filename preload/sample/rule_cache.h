/* The rule for each frame seen so far. Any number of threads may use it at once. */
#pragma once
#include "sample/cfi.h"

enum { RULE_BUCKET_BITS = 14 };

/* check is key ^ bits, so that an entry which two writers have mixed matches no key. */
struct rule_entry {
	uint64_t check, bits;
};

extern struct rule_entry rule_buckets[1 << RULE_BUCKET_BITS][2];

static inline uint64_t rule_key(uint64_t frame)
{
	return frame * 0x9e3779b97f4a7c15;
}

static inline struct rule_entry *rule_bucket(uint64_t key)
{
	return rule_buckets[key >> (64 - RULE_BUCKET_BITS)];
}

/* RULE_UNKNOWN if the frame's rule is not there. */
static inline union rule rule_cache_peek(uint64_t frame)
{
	uint64_t key = rule_key(frame);
	const struct rule_entry *bucket = rule_bucket(key);
	for (int way = 0; way < 2; way++) {
		uint64_t bits = __atomic_load_n(&bucket[way].bits, __ATOMIC_RELAXED);
		if ((__atomic_load_n(&bucket[way].check, __ATOMIC_RELAXED) ^ bits) == key)
			return (union rule){.bits = bits};
	}
	return (union rule){.kind = RULE_UNKNOWN};
}

/* Learns the rule if need be. frame is frame_in(module, runtime_addr), which no later module
 * repeats. */
union rule rule_cache_get(const struct module *module, uint64_t runtime_addr, uint64_t frame);
