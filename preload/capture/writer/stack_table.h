/* Writes each stack to the log once. Needs the log's lock. */
#pragma once
#include "capture/writer/log_writer.h"

/* Moves *node from a root to the stack's leaf, after defining what the current segment lacks. */
bool stack_table_intern(struct log_writer *writer, const uint64_t *frames, size_t depth,
			uint32_t *node);

/* Maps the table, unless it exists. */
bool stack_table_open(struct stack_table *table);

void stack_table_free(struct stack_table *table);
