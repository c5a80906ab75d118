/*
 * One function's weight by source line and by instruction. As in the report, "self" leaves out
 * callees, inlined ones too, and "total" counts a stack once however often it passes the place.
 */
#pragma once
#include "annotate/disassembly.h"
#include "annotate/source_file.h"
#include "base/intern.h"
#include "profile/query/totals.h"

/* A line of the annotated function itself: for code inlined into it, the line of that call. */
struct source_place {
	uint32_t source; /* index into annotation.sources; PROFILE_NONE if unknown */
	uint32_t line;
};

struct annotated_line {
	struct source_place place;
	struct totals cost;
};

struct annotated_instruction {
	uint64_t address;    /* as in profile_frame */
	const char *text;    /* NULL if not disassembled: only sampled addresses are listed then */
	const char *target;  /* the function or variable that it refers to, or NULL */
	const char *inlined; /* the innermost function inlined here, or NULL */
	struct source_place place;
	struct totals cost;
};

/* A machine function that holds the function's code. */
struct code_region {
	uint64_t start, size;
	const char *host; /* the function that it was inlined into; NULL in its own body */
	uint64_t weight;
	VECTOR(struct annotated_instruction) instructions; /* ascending */
};

struct annotated_source {
	struct source_file file;
	bool stale; /* changed since the build, so its lines may have moved */
};

struct annotation {
	const struct profile *profile;
	const struct profile_function *function;
	const struct profile_module *module; /* NULL for generated code */
	struct totals cost;
	VECTOR(struct annotated_line) lines; /* those with weight, by source and line */
	VECTOR(struct code_region) regions;  /* heaviest first */
	VECTOR(struct annotated_source) sources;
	VECTOR(struct error *) warnings; /* what is missing or doubtful, and what to do */
	struct string_pool strings;
};

struct annotation_options {
	struct source_search sources;
	struct symbol_search symbols;
	struct disassembler disassembler;
	size_t disassembled_regions; /* the rest list only their sampled addresses */
};

/* The text of that line, raw; NULL if it is not at hand. */
const char *annotation_source_line(const struct annotation *annotation, struct source_place place);
