#include "capture/unwind/rule_cache.h"

#include <stdatomic.h>

#include "base/sys.h"
#include "base/text.h"

/* Guesses leave a place in a granule for a row that a sample asks for. */
enum { MOST_LONG_GUESSES = RULE_WAYS - 1 };

enum { SHORTEST_LONG_ROW = 8 };

struct rule_buckets *rule_cache_open(struct rule_cache *cache)
{
	struct rule_buckets *none = NULL, *fresh;
	if (!cache->buckets && (fresh = map_memory(sizeof *fresh)) &&
	    !atomic_compare_exchange_strong(&cache->buckets, &none, fresh))
		unmap_memory(fresh, sizeof *fresh);
	return cache->buckets;
}

void rule_cache_free(struct rule_cache *cache)
{
	unmap_memory(cache->buckets, sizeof *cache->buckets);
	cache->buckets = NULL;
}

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

/* Rows of one granule would otherwise evict each other for ever. */
static bool is_full_of_own(const struct rule_entry *bucket, uint64_t frame)
{
	for (int way = 0; way < RULE_WAYS; way++)
		if ((bucket[way].check ^ rule_scatter(bucket[way].bits) ^ frame) >= RULE_GRANULE)
			return false;
	return true;
}

void rule_cache_add_row(struct rule_buckets *buckets, uint64_t first, uint64_t last,
			union rule rule, bool is_guess)
{
	bool is_long = last - first + 1 >= SHORTEST_LONG_ROW;
	int most_guesses = is_long ? MOST_LONG_GUESSES : RULE_WAYS;
	for (uint64_t stop; first <= last; first = stop + 1) {
		struct rule_entry *bucket = is_long ? rule_bucket_of_granule(buckets, first)
						    : rule_bucket_of_frame(buckets, first);
		bool has_room =
			is_guess ? !bucket[most_guesses - 1].bits : !is_full_of_own(bucket, first);
		union rule known;
		stop = is_long ? MIN(last, first | (RULE_GRANULE - 1)) : first;
		if (has_room && !rule_bucket_has(bucket, first, &known))
			insert(bucket, first, stop, rule);
	}
}

void rule_cache_add_frame(struct rule_buckets *buckets, uint64_t frame, union rule rule)
{
	insert(rule_bucket_of_frame(buckets, frame), frame, frame, rule);
}

static struct inferred_entry *inferred_bucket(struct rule_buckets *buckets, uint64_t frame)
{
	return buckets->inferred[rule_scatter(frame) >> (64 - INFERRED_BUCKET_BITS)];
}

static uint64_t inferred_check(uint64_t frame, const uint64_t words[2])
{
	return hash_mix(hash_pair(frame, words[0]), words[1]);
}

bool rule_cache_peek_inferred(struct rule_buckets *buckets, uint64_t frame, uint64_t words[2])
{
	const struct inferred_entry *bucket = inferred_bucket(buckets, frame);
	for (const struct inferred_entry *entry = bucket; entry < bucket + INFERRED_WAYS; entry++) {
		for (int i = 0; i < 2; i++)
			words[i] = __atomic_load_n(&entry->words[i], __ATOMIC_RELAXED);
		if (__atomic_load_n(&entry->check, __ATOMIC_RELAXED) ==
		    inferred_check(frame, words))
			return true;
	}
	return false;
}

void rule_cache_add_inferred(struct rule_buckets *buckets, uint64_t frame, const uint64_t words[2])
{
	struct inferred_entry *bucket = inferred_bucket(buckets, frame);
	for (int way = INFERRED_WAYS - 1; way; way--)
		bucket[way] = bucket[way - 1];
	bucket[0] = (struct inferred_entry){inferred_check(frame, words), {words[0], words[1]}};
}
