/* What the code of loaded modules says about frames and their callers. For task_files' thread. */
#pragma once
#include "capture/modules/modules.h"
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

struct frame_shape function_shape(const struct module *module, struct function function);

/* The call that would return to an address, with PLT stubs followed; all zero if there is none. */
struct branch call_returning_to(struct module_view *view, uint64_t return_addr);

enum verdict { IMPOSSIBLE, POSSIBLE, CERTAIN };

/* Whether the call leads to the function, at once or by a tail call. */
enum verdict call_reaches(struct module_view *view, struct branch call, struct function callee);
