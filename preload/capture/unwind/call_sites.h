/* What the code of loaded modules says about frames and their callers. */
#pragma once
#include "capture/modules/view.h"
#include "capture/unwind/code_flow.h"
#include "capture/unwind/machine_code.h"

/* As runtime_addr. */
struct function {
	uint64_t start, size;
};

/* The function around an address, by its CFI; of size 0 if it has none. */
struct function function_at(struct module_view *view, uint64_t runtime_addr);

/* The frame of a function that keeps a frame pointer. */
struct frame_shape {
	uint64_t least_bytes; /* from the sp up to the fp */
	bool is_fixed;	      /* only a call's arguments can add to that */
};

/* Empty when zeroed. For one thread at a time. */
struct shape_cache {
	struct {
		uint64_t frame;
		struct frame_shape shape;
	} entries[256];
};

/* cache may be NULL. */
struct frame_shape function_shape(struct module_view *view, struct shape_cache *cache,
				  struct function function);

/* The call that would return to an address, with PLT stubs followed; all zero if there is none. */
struct branch call_returning_to(struct module_view *view, uint64_t return_addr);

/* Whether it may leave by a jump. May err towards yes. */
bool function_may_tail_call(struct module_view *view, struct function function);

/* Whether the call leads to the function, at once or by a tail call. */
enum reach call_reaches(struct module_view *view, struct branch call, struct function callee);
