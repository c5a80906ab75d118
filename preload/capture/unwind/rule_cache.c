#include "capture/unwind/rule_cache.h"

#include "base/sys.h"

/* Guesses leave a place in a granule for a row that a sample asks for. */
enum { MOST_LONG_GUESSES = RULE_WAYS - 1 };

enum { SHORTEST_LONG_ROW = 8, MOST_SPREAD = 4 << 10 };

LARGE _Alignas(64) struct rule_buckets rule_buckets;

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

/* A guess is a row that no sample has asked for. It drives nothing out. */
static void insert_row(uint64_t first, uint64_t last, union rule rule, bool is_guess)
{
	bool is_long = last - first + 1 >= SHORTEST_LONG_ROW;
	int most_guesses = is_long ? MOST_LONG_GUESSES : RULE_WAYS;
	for (uint64_t stop; first <= last; first = stop + 1) {
		struct rule_entry *bucket =
			is_long ? rule_bucket_of_granule(first) : rule_bucket_of_frame(first);
		bool has_room =
			is_guess ? !bucket[most_guesses - 1].bits : !is_full_of_own(bucket, first);
		union rule known;
		stop = is_long ? MIN(last, first | (RULE_GRANULE - 1)) : first;
		if (has_room && !rule_bucket_has(bucket, first, &known))
			insert(bucket, first, stop, rule);
	}
}

/* Inserts the part of the row that lies in the same block as frame. */
static void insert_near(const struct cfi_row *row, uint64_t runtime_addr, uint64_t frame)
{
	uint64_t block = runtime_addr - frame % MOST_SPREAD;
	uint64_t start = MAX(row->code.start, block), end = MIN(row->code.end, block + MOST_SPREAD);
	if (start < end)
		insert_row(start - runtime_addr + frame, end - 1 - runtime_addr + frame, row->rule,
			   runtime_addr < start || runtime_addr >= end);
}

/* Our own reading of a function's rows counts only if it agrees with libunwind where both know. */
static void insert_function(const struct cfi_function *function, uint64_t runtime_addr,
			    uint64_t frame, union rule rule)
{
	struct cfi_rows rows;
	struct cfi_row sampled, row;
	cfi_rows_start(&rows, function);
	do
		if (!cfi_rows_next(&rows, &sampled))
			return;
	while (sampled.code.end <= runtime_addr);
	if (sampled.code.start > runtime_addr || sampled.rule.bits != rule.bits)
		return;
	insert_near(&sampled, runtime_addr, frame);
	cfi_rows_start(&rows, function);
	while (cfi_rows_next(&rows, &row) && row.code.start < runtime_addr + MOST_SPREAD)
		if (row.rule.kind != RULE_COMPLEX && row.code.start != sampled.code.start)
			insert_near(&row, runtime_addr, frame);
}

static union rule learn(const struct module *module, uint64_t runtime_addr, uint64_t frame)
{
	struct cfi_function function;
	union rule rule = cfi_learn_rule(module, runtime_addr, &function);
	if (rule.kind == RULE_UNKNOWN)
		return rule;
	insert_function(&function, runtime_addr, frame, rule);
	if (rule_cache_peek(frame).kind == RULE_UNKNOWN)
		insert(rule_bucket_of_frame(frame), frame, frame, rule);
	return rule;
}

union rule rule_cache_get(const struct module *module, uint64_t runtime_addr, uint64_t frame)
{
	union rule rule = rule_cache_peek(frame);
	rule.reach = 0;
	return rule.kind == RULE_UNKNOWN ? learn(module, runtime_addr, frame) : rule;
}
