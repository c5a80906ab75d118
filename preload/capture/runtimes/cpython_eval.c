/* Tells which native frames are calls of the interpreter's loop, _PyEval_EvalFrameDefault. */
#include "capture/runtimes/cpython_reader.h"

enum { CALL_SITE_WAYS = 4 };

static bool is_known_caller(struct cpython *python, uint64_t frame, bool may_add)
{
	for (size_t way = 0; way < CALL_SITE_WAYS; way++) {
		_Atomic uint64_t *slot = &python->eval_callers[(frame + way) % PY_CALL_SITES];
		if (!*slot && may_add)
			*slot = frame;
		if (*slot == frame)
			return true;
	}
	return false;
}

/* The compiler moves the loop's rare paths out of its symbol; their callers give them away. */
bool cpython_is_eval(struct cpython *python, const struct stack *native, size_t index)
{
	if (frame_module_id(native->frames[index]) != python->module_id)
		return false;
	bool is_within = native->frames[index] - python->eval_start < python->eval_size;
	bool has_caller = index + 1 < native->depth &&
			  frame_module_id(native->frames[index + 1]) == python->module_id;
	return (has_caller && is_known_caller(python, native->frames[index + 1], is_within)) ||
	       is_within;
}

size_t cpython_next_eval(struct cpython *python, const struct stack *native, size_t index)
{
	while (index < native->depth && !cpython_is_eval(python, native, index))
		index++;
	return index;
}
