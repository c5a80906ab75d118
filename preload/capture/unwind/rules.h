/* The unwinding rule for a pc: from the cache, or else learnt from the CFI and cached. */
#pragma once
#include "capture/target.h"

/* Gives it without a reach. */
union rule rule_at(struct target *target, const struct module *module, uint64_t runtime_addr);
