/*
 * Parts of a module that the program has mapped a second time, unknown to the loader. V8 does so
 * with its builtins, to have them near its generated code, and lists only the originals in its map.
 */
#pragma once
#include "capture/target.h"

/* The same instruction in the module itself; any other address comes back as it is. */
uint64_t remapped_code_origin(const struct target *target, uint64_t runtime_addr);

/* Looks for such mappings, ever more rarely. Returns whether it did. For one thread at a time. */
bool remapped_code_poll(struct target *target, uint64_t now_ns);
