/* The methods and lines that a frame stands for: an nmethod's, from its debug information. */
#pragma once
#include "capture/runtimes/hotspot/code_cache.h"
#include "capture/stack.h"

enum scope_match {
	SCOPES_FAILED,
	SCOPES_NEAR,  /* the compiler has described only a later pc, or none */
	SCOPES_EXACT, /* as it does for every call of a Java method */
};

/* Pushes them all, innermost first. */
enum scope_match scopes_push(struct jvm_reader *reader, const struct blob *nmethod, uint64_t pc,
			     struct stack *stack, uint64_t sp);

/* For a pc at which nothing is inlined and the line is the first. */
bool scopes_push_entry(struct jvm_reader *reader, const struct blob *nmethod, struct stack *stack,
		       uint64_t sp);

/* What an interpreted frame says of itself. It may be no frame at all. */
struct interpreted_frame {
	uint64_t method, pool_cache, bytecode_at;
	uint64_t newer_bytecode_at; /* from a register, which may hold something else */
};

bool scopes_push_interpreted(struct jvm_reader *reader, const struct interpreted_frame *frame,
			     struct stack *stack, uint64_t sp);

/* Deoptimizing a frame makes its callee return to a handler. This is the pc that it had before. */
uint64_t scopes_original_pc(struct jvm_reader *reader, const struct blob *nmethod, uint64_t pc,
			    uint64_t sp);
