/* What the parts of the CPython reader share. */
#pragma once
#include "capture/runtimes/cpython_layout.h"
#include "capture/runtimes/runtime_memory.h"
#include "capture/runtimes/state.h"

enum { PY_CACHED_FRAMES = 1 << 13, PY_RECENT_FRAMES = 16, PY_CALL_SITES = 64 };

/* One loaded interpreter. All its threads use this at once, without a lock. */
struct cpython {
	const struct cpython_layout *layout;
	struct cpython *earlier;
	uint32_t module_id;
	uint64_t code_type, function_type, unicode_type, bytes_type;
	uint64_t eval_start, eval_size; /* _PyEval_EvalFrameDefault, as a frame */

	_Atomic uint32_t keys_offset; /* of the table of pthread keys in a thread's descriptor */
	_Atomic uint32_t state_key;   /* 1 + the key that has held a thread state; 0 if unknown */
	_Atomic uint64_t eval_callers[PY_CALL_SITES]; /* native frames that have called eval */

	/* check is the key xor the frame, so an entry that two threads have mixed matches nothing.
	 */
	struct cpython_cached_frame {
		_Atomic uint64_t check, frame;
	} cached_frames[PY_CACHED_FRAMES];
};

/* The reading of one stack. */
struct cpython_reader {
	struct cpython *python;
	const struct cpython_layout *layout;
	struct function_table *functions;
	struct runtime_memory *memory;
	/* Spares recursion all further reads. */
	struct cpython_recent_frame {
		uint64_t code, instruction, frame;
	} recent[PY_RECENT_FRAMES];
};

/* The head of one of the interpreter's frames. */
struct cpython_frame {
	uint64_t address;
	_Alignas(8) uint8_t bytes[PY_MOST_FRAME_HEAD];
};

/* A string in UTF-8. */
struct cpython_text {
	size_t size;
	_Alignas(8) char bytes[FUNCTION_MAX_TEXT + 8];
};

/* Python's frames of one stack, innermost first. */
struct cpython_stack {
	size_t count;
	size_t placed; /* so many have a host */
	bool is_cut;   /* there are more than a stack can hold */
	uint64_t frames[LOG_MAX_DEPTH];
	uint16_t hosts[LOG_MAX_DEPTH]; /* the index of the native frame that runs each */
};

static inline uint64_t word_in(const uint8_t *bytes, size_t offset)
{
	return *(const uint64_t *)(bytes + offset);
}

static inline int32_t int_in(const uint8_t *bytes, size_t offset)
{
	return *(const int32_t *)(bytes + offset);
}

/* cpython_objects.c */

/* Both take an object's first two words. */
bool cpython_is_alive(const uint8_t *head);
bool cpython_is_instance(struct cpython_reader *reader, const uint8_t *head, uint64_t type);

/* Appends a str. Of one that is too long it takes the start, or with keeps_end the end. */
bool cpython_append_str(struct cpython_reader *reader, uint64_t object, bool keeps_end,
			struct cpython_text *text);

/* cpython_lines.c */

/* Finds the line of the instruction at a byte offset, which may be negative. 0 is no line. */
bool cpython_find_line(struct cpython_reader *reader, uint64_t table, int first_line,
		       int64_t offset, uint32_t *line);

/* cpython_qualname.c */

/* Before 3.11: replaces name, from its byte start on, if the frame's function can be found. */
void cpython_qualify(struct cpython_reader *reader, const struct cpython_frame *frame,
		     const uint8_t *code, struct cpython_text *name, size_t start);

/* cpython_code.c */

/* Fails on a half-built frame. *named is 0 for one that has not begun to run. */
bool cpython_name_frame(struct cpython_reader *reader, const struct cpython_frame *frame,
			uint64_t *named);

/* cpython_thread.c */

/* The thread's PyThreadState; 0 if it has none. */
uint64_t cpython_thread_state(struct cpython_reader *reader, uint64_t descriptor);

/* cpython_eval.c */

bool cpython_is_eval(struct cpython *python, const struct stack *native, size_t index);

/* The first such frame from index on, or the depth. */
size_t cpython_next_eval(struct cpython *python, const struct stack *native, size_t index);

/* cpython_frames.c */

/* Fails unless the frames form a whole chain. Before 3.11 it gives them no hosts. */
bool cpython_read_frames(struct cpython_reader *reader, uint64_t state, const struct stack *native,
			 struct cpython_stack *stack);
