/*
 * Where each version of CPython keeps what we read: byte offsets, named after its own fields and
 * the same on x86-64 and AArch64. They come from offsetof on its headers, the internal ones
 * included.
 */
#pragma once
#include <stdint.h>

/* The same in every version. */
enum {
	PY_OB_TYPE = 8,
	PY_OB_SIZE = 16, /* and the length of a string */
	PY_TP_NAME = 24,
	PY_TP_BASICSIZE = 32,
	PY_BYTES_DATA = 32,
	PY_UNICODE_STATE = 32,
	PY_MOST_CODE_HEAD = 208, /* the largest code_size */
	PY_MOST_FRAME_HEAD = 112,
};

/* 0 stands for a field that the version lacks, except in frame_code and cframe_current. */
struct cpython_layout {
	uint8_t minor;
	uint16_t thread_id;
	uint16_t thread_frame; /* frame, current_frame, or in 3.11 and 3.12 cframe */
	uint16_t thread_datastack_top;
	uint8_t cframe_current; /* the link to the previous _PyCFrame follows */

	uint8_t frame_size; /* as far as we read it */
	uint8_t frame_code, frame_previous, frame_instruction, frame_owner;

	uint8_t code_size; /* from 3.11 on, the instructions follow */
	uint8_t code_name; /* co_qualname, from 3.11 on */
	uint8_t code_file, code_first_line, code_lines, code_first_traceable, code_version;

	uint8_t ascii_size, compact_size; /* the heads of strings */

	/* What leads to a qualified name before 3.11. */
	uint8_t frame_generator, generator_qualname, function_code, function_qualname;
	uint16_t frame_locals;
};

/* NULL for a version that is not known. */
const struct cpython_layout *cpython_layout_of(unsigned minor);
