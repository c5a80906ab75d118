/*
 * The rules learnt so far. Any number of threads may use it at once. Most rules hold for a long row
 * of addresses, and are kept once for each granule of code that the row touches. Neighbouring
 * granules have neighbouring buckets, so that a program's hot rules share a few pages.
 */
#pragma once
#include <stdbool.h>

#include "capture/unwind/rule.h"

enum { RULE_BUCKET_BITS = 12, RULE_FRAME_BUCKET_BITS = 10, RULE_WAYS = 4, RULE_GRANULE = 256 };

/*
 * The rule holds from a first frame to its reach beyond. check is that frame mixed with the bits,
 * so that an entry which two writers have torn matches nothing.
 */
struct rule_entry {
	uint64_t check, bits;
};

enum { INFERRED_BUCKET_BITS = 12, INFERRED_WAYS = 2, REACH_CACHE_BITS = 13 };

/* What machine code has shown of a frame that has no CFI. check guards it in the same way. */
struct inferred_entry {
	uint64_t check, words[2];
};

struct rule_buckets {
	struct rule_entry of_granules[1 << RULE_BUCKET_BITS][RULE_WAYS];
	struct rule_entry of_frames[1 << RULE_FRAME_BUCKET_BITS][RULE_WAYS];
	struct inferred_entry inferred[1 << INFERRED_BUCKET_BITS][INFERRED_WAYS];
	_Atomic uint64_t reaches[1 << REACH_CACHE_BITS]; /* whether a call leads to such a frame */
};

/* Of one process, since a frame holds the id that a module has there. Empty when zeroed. */
struct rule_cache {
	struct rule_buckets *_Atomic buckets;
};

/* Maps the buckets on the first call. NULL if there is no memory. */
struct rule_buckets *rule_cache_open(struct rule_cache *cache);

void rule_cache_free(struct rule_cache *cache);

static inline uint64_t rule_scatter(uint64_t value)
{
	return value * 0x9e3779b97f4a7c15;
}

static inline struct rule_entry *rule_bucket_of_granule(struct rule_buckets *buckets,
							uint64_t frame)
{
	uint64_t granule = frame / RULE_GRANULE;
	uint64_t turn = rule_scatter(granule >> RULE_BUCKET_BITS) >> (64 - RULE_BUCKET_BITS);
	return buckets->of_granules[(granule + turn) % (1 << RULE_BUCKET_BITS)];
}

/* For the short rows of prologues and epilogues, too many of which share a granule. */
static inline struct rule_entry *rule_bucket_of_frame(struct rule_buckets *buckets, uint64_t frame)
{
	return buckets->of_frames[rule_scatter(frame) >> (64 - RULE_FRAME_BUCKET_BITS)];
}

static inline bool rule_bucket_has(const struct rule_entry *bucket, uint64_t frame,
				   union rule *rule)
{
	for (int way = 0; way < RULE_WAYS; way++) {
		rule->bits = __atomic_load_n(&bucket[way].bits, __ATOMIC_RELAXED);
		uint64_t check = __atomic_load_n(&bucket[way].check, __ATOMIC_RELAXED);
		if (frame - (check ^ rule_scatter(rule->bits)) <= rule->reach)
			return true;
	}
	return false;
}

/* RULE_UNKNOWN if the frame's rule is not there. */
static inline union rule rule_cache_peek(struct rule_buckets *buckets, uint64_t frame)
{
	union rule rule;
	if (rule_bucket_has(rule_bucket_of_granule(buckets, frame), frame, &rule) ||
	    rule_bucket_has(rule_bucket_of_frame(buckets, frame), frame, &rule))
		return rule;
	return (union rule){.kind = RULE_UNKNOWN};
}

/* For the frames first to last. A guess is a row that no sample has asked for: it evicts nothing.
 */
void rule_cache_add_row(struct rule_buckets *buckets, uint64_t first, uint64_t last,
			union rule rule, bool is_guess);

void rule_cache_add_frame(struct rule_buckets *buckets, uint64_t frame, union rule rule);

bool rule_cache_peek_inferred(struct rule_buckets *buckets, uint64_t frame, uint64_t words[2]);
void rule_cache_add_inferred(struct rule_buckets *buckets, uint64_t frame, const uint64_t words[2]);
