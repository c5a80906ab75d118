/* Recognises a function in another build by its instructions, for files without symbols. */
#pragma once
#include "profile/profile.h"

struct code {
	const uint8_t *bytes;
	size_t size;
	uint16_t machine;
};

/* The module's executable segment, to be freed; empty if no verified file is at hand. */
struct code code_of_module(const struct profile_module *module, uint16_t machine);

/* Whether a and b differ in nothing but the distances to other code and data. */
bool same_code(struct code a, struct code b);

/* Whether `function`, which lies within `segment`, has no such twin there. */
bool code_is_unique(struct code function, struct code segment);
