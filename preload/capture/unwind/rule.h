/* How to get from one pc to its caller. */
#pragma once
#include <stdint.h>

enum rule_kind {
	RULE_UNKNOWN, /* libunwind was busy: ask again next time */
	RULE_FROM_SP, /* the caller's sp, or CFA, is this frame's sp plus cfa_offset */
	RULE_FROM_FP,
	RULE_OUTERMOST,
	RULE_NO_CFI,
	RULE_COMPLEX, /* needs cfi_step */
	RULE_SIGNAL,  /* likewise, and the next frame was interrupted rather than calling */
};

/* Slots are words from the CFA; 0 means that the value is still in its register. */
union rule {
	struct {
		int64_t cfa_offset : 24;
		int64_t return_slot : 14;
		int64_t fp_slot : 14;
		uint64_t kind : 4;
		uint64_t reach : 8; /* for the cache */
	};
	uint64_t bits;
};

/* That of a frame whose fp points at its caller's, with the return address above. */
#define RULE_OF_FP_CHAIN ((union rule){{16, -1, -2, RULE_FROM_FP, 0}})

/* RULE_COMPLEX if the numbers do not fit. */
static inline union rule rule_from(enum rule_kind kind, int64_t cfa_offset, int64_t return_slot,
				   int64_t fp_slot)
{
	union rule rule = {{cfa_offset, return_slot, fp_slot, kind, 0}};
	if (rule.cfa_offset == cfa_offset && rule.return_slot == return_slot &&
	    rule.fp_slot == fp_slot)
		return rule;
	return (union rule){.kind = RULE_COMPLEX};
}
