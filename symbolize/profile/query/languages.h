/* The program's own language, and the runtime that runs it. */
#pragma once
#include "profile/profile.h"

/* Python, Java or JavaScript, as against native code, the kernel and pseudo-frames. */
static inline bool is_language_function(const struct profile_function *function)
{
	return function->language > LOG_LANGUAGE_KERNEL;
}

static inline bool is_native_function(const struct profile_function *function)
{
	return !is_language_function(function) && function->kind != FUNCTION_PSEUDO;
}

/* A bit for each of those languages that the profile has a function in. */
unsigned profile_languages(const struct profile *profile);

enum plumbing {
	NO_PLUMBING,
	PLUMBING,	    /* it only starts the program, runs its bytecode or passes a call on */
	PLUMBING_IF_CALLER, /* a stripped runtime's: it is plumbing where it leads to the program */
};

/* An enum plumbing for each function, to be freed. */
uint8_t *profile_plumbing(const struct profile *profile);

/*
 * For each function of the program's language, the native function that has most of the time
 * between it and the next such function, with that time.
 */
struct native_part {
	uint32_t function;
	uint64_t weight; /* 0 if there is none */
};

struct native_part *profile_native_parts(const struct profile *profile);
