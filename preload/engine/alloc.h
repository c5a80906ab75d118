/* The engine for allocated bytes. It has no signal: the allocator's hooks call it. */
#pragma once
#include <stddef.h>

#include "engine/byte_sampler.h"

extern __thread struct byte_sampler alloc_sampler __attribute__((tls_model("initial-exec")));

bool alloc_is_wanted(void);

/* These two come before the engines start. The note must stay in place. */
void alloc_set_unavailable(const char *note);

/* Names code, such as operator new, that only passes requests on: its callers are charged. */
void alloc_add_wrapper(uint64_t runtime_addr, uint64_t size);

/* For an allocation that alloc_sampler did not pass: the bytes that it stands for, or 0. */
uint64_t alloc_weigh(size_t size);

/* Samples a new block. frame is the caller's __builtin_frame_address(0); no tail call. */
void alloc_record(void *block, uint64_t bytes, void *frame);

/* Comes before the block is freed, because another thread may get its address at once. */
void alloc_release(void *block);

/* The same in two steps, for a call that may fail. Returns what alloc_settle needs; may be 0. */
uint64_t alloc_detach(void *block);
void alloc_settle(void *block, uint64_t token, bool was_freed);
