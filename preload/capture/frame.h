/*
 * A frame is one word, whose top two bits give its kind. A native frame packs a module's id and an
 * offset from the module's start, and so stays right after the module has gone.
 */
#pragma once
#include "abi/log_format.h"

enum frame_kind {
	FRAME_GENERATED,   /* code outside any module: the runtime_addr, or 0 if it is unknown */
	FRAME_INTERPRETED, /* the rest is the runtime's to define */
	FRAME_NATIVE,
	FRAME_KERNEL, /* the address itself, whose top bits are all set */
};

enum { FRAME_KIND_SHIFT = 62, FRAME_OFFSET_BITS = 42 };

static inline enum frame_kind frame_kind(uint64_t frame)
{
	return frame >> FRAME_KIND_SHIFT;
}

static inline uint64_t frame_native(uint32_t module_id, uint64_t offset)
{
	return (uint64_t)FRAME_NATIVE << FRAME_KIND_SHIFT |
	       (uint64_t)module_id << FRAME_OFFSET_BITS | offset;
}

/* 0 unless the frame is native. */
static inline uint32_t frame_module_id(uint64_t frame)
{
	return frame_kind(frame) == FRAME_NATIVE
		       ? frame >> FRAME_OFFSET_BITS & (LOG_MAX_MODULES - 1)
		       : 0;
}

static inline uint64_t frame_offset(uint64_t frame)
{
	return frame & ((1ull << FRAME_OFFSET_BITS) - 1);
}

static inline uint64_t frame_payload(uint64_t frame)
{
	return frame & ((1ull << FRAME_KIND_SHIFT) - 1);
}

static inline uint64_t frame_interpreted(uint64_t payload)
{
	return (uint64_t)FRAME_INTERPRETED << FRAME_KIND_SHIFT | frame_payload(payload);
}
