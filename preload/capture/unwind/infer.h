/*
 * Finds the caller of code that has no CFI from its instructions, and believes only a return
 * address whose call can lead to that code.
 */
#pragma once
#include "capture/unwind/walk.h"

/* Follows the code from the pc to a return. Replaces the walk's registers if that succeeds. */
bool infer_from_return(struct walk *walk);

/* Likewise for code that never returns: follows it to the pc from a call that the stack holds. */
bool infer_from_entry(struct walk *walk);

/* Whether the code at the walk's pc may have a caller with this pc and sp. */
bool infer_may_return_to(struct walk *walk, uint64_t return_addr, uint64_t sp);
