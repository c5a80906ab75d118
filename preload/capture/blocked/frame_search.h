/* The search for the caller of a frame whose frame pointer is unknown. */
#pragma once
#include "capture/blocked/call_sites.h"
#include "capture/unwind/unwind.h"

struct search {
	struct stack_memory memory;
	struct module_view view;
	struct stack *stack;
	struct trail *trail;
	uint64_t routine; /* what the thread was started with, or 0 */
	/* The frame that the walk is stuck at, and how far it had come with that one. */
	struct trail_step stuck;
	struct function function;
	struct frame_shape shape;
	size_t depth, count;
};

bool search_uses_cfi(void);

/* 0 if it cannot be read. */
uint64_t search_word_at(uint64_t address);

/* The call whose return address lies at slot; all zero if none does. */
struct branch search_call_at(struct search *search, uint64_t slot);

/* Replaces what follows the stuck frame by a walk from these registers. */
void search_walk(struct search *search, const struct registers *registers);

/* Likewise, as if the stuck frame's return address lay at slot. */
void search_walk_from(struct search *search, uint64_t slot, uint64_t fp);

/* The one slot from there up that passes for the stuck frame's return address; else 0. */
uint64_t search_only_fitting_slot(struct search *search, uint64_t from);
