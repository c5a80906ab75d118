/*
 * Indexes the FDEs for which the linker has made no table: those in .debug_frame, and those in an
 * .eh_frame whose header is missing or holds none.
 */
#pragma once
#include "capture/target.h"

/* Gives the module its index for fde_find, if it has such FDEs. Reads its file at the first call.
 */
void fde_index_make(const struct target *target, const struct module *module);
