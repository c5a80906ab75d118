/* The search for the caller of a frame whose frame pointer is unknown. */
#pragma once
#include "capture/unwind/call_sites.h"
#include "capture/unwind/unwind.h"

/* The slots that hold the return addresses of the best walk so far, in rising order. */
struct chosen_slots {
	size_t next, count;
	uint64_t slots[LOG_MAX_DEPTH];
};

struct frame_search {
	struct stack_memory memory;
	struct module_view view;
	struct stack *stack;
	struct trail *trail;
	struct chosen_slots *chosen;
	uint64_t routine; /* what the thread was started with, or 0 */
	/* The frame that the walk is stuck at, and how far it had come with that one. */
	struct trail_step stuck;
	struct function function;
	struct frame_shape shape;
	size_t depth, count;
};

/* 0 if it cannot be read. */
uint64_t search_word_at(struct frame_search *search, uint64_t address);

/* The call whose return address lies at slot; all zero if none does. */
struct branch search_call_at(struct frame_search *search, uint64_t slot);

/* Replaces what follows the stuck frame by a walk from these registers. */
void search_walk(struct frame_search *search, const struct registers *registers);

/* Likewise, as if the stuck frame's return address lay at slot. */
void search_walk_from(struct frame_search *search, uint64_t slot, uint64_t fp);

/* The one slot from there up that passes for the stuck frame's return address; else 0. */
uint64_t search_only_fitting_slot(struct frame_search *search, uint64_t from);
