/*
 * Since glibc 2.41, read, write and every other cancellation point reach the kernel through three
 * local functions, and in musl through two. Distributions strip their symbols, so they are
 * recognised by their code.
 */
#pragma once
#include "symbols/batch.h"

/* Names the unnamed ranges that are one of those functions CANCELLATION_HELPER. */
void name_cancellation_helpers(struct batch *batch, const struct module_files *files);
