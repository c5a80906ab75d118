#include "capture/unwind/rules.h"

#include "base/util.h"
#include "capture/unwind/cfi_step.h"
#include "capture/unwind/fde.h"
#include "capture/unwind/fde_index.h"

/* A function's other rows are cached too, within an aligned block of this size. */
enum { BLOCK_BYTES = 4 << 10 };

static void cache_row(struct rule_buckets *buckets, const struct cfi_row *row,
		      uint64_t runtime_addr, uint64_t frame)
{
	uint64_t block = runtime_addr - frame % BLOCK_BYTES;
	uint64_t start = MAX(row->code.start, block), end = MIN(row->code.end, block + BLOCK_BYTES);
	if (buckets && start < end && row->rule.kind != RULE_COMPLEX)
		rule_cache_add_row(buckets, start - runtime_addr + frame,
				   end - 1 - runtime_addr + frame, row->rule,
				   runtime_addr < start || runtime_addr >= end);
}

/* RULE_COMPLEX unless the rows up to that of the pc use only the usual instructions. */
static union rule read_rows(struct rule_buckets *buckets, const struct cfi_function *function,
			    uint64_t runtime_addr, uint64_t frame)
{
	struct cfi_rows rows;
	struct cfi_row sampled, row;
	cfi_rows_start(&rows, function);
	do
		if (!cfi_rows_next(&rows, &sampled))
			return (union rule){.kind = RULE_COMPLEX};
	while (sampled.code.end <= runtime_addr);
	/* It goes first, since the others take only what room is left. */
	cache_row(buckets, &sampled, runtime_addr, frame);
	cfi_rows_start(&rows, function);
	while (cfi_rows_next(&rows, &row) && row.code.start < runtime_addr + BLOCK_BYTES)
		if (row.code.start != sampled.code.start)
			cache_row(buckets, &row, runtime_addr, frame);
	return sampled.rule;
}

static union rule learn(struct target *target, struct rule_buckets *buckets,
			const struct module *module, uint64_t runtime_addr)
{
	struct cfi_function function;
	if (!fde_find(module, runtime_addr, &function)) {
		fde_index_make(target, module);
		if (!fde_find(module, runtime_addr, &function))
			return (union rule){.kind = RULE_NO_CFI};
	}
	if (function.is_signal_frame)
		return (union rule){.kind = RULE_SIGNAL};
	union rule rule =
		read_rows(buckets, &function, runtime_addr, frame_in(module, runtime_addr));
	return rule.kind == RULE_COMPLEX ? cfi_learn_rule(target, &function, runtime_addr) : rule;
}

union rule rule_at(struct target *target, const struct module *module, uint64_t runtime_addr)
{
	struct rule_buckets *buckets = rule_cache_open(&target->rules);
	uint64_t frame = frame_in(module, runtime_addr);
	union rule rule = buckets ? rule_cache_peek(buckets, frame) : (union rule){0};
	rule.reach = 0;
	if (rule.kind != RULE_UNKNOWN)
		return rule;
	rule = learn(target, buckets, module, runtime_addr);
	if (buckets && rule.kind != RULE_UNKNOWN &&
	    rule_cache_peek(buckets, frame).kind == RULE_UNKNOWN)
		rule_cache_add_frame(buckets, frame, rule);
	return rule;
}
