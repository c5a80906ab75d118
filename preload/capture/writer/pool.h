/*
 * Logs for processes that are forked where the folder is out of reach: see abi/log_pool.h. All of
 * it needs the log's lock.
 */
#pragma once
#include "capture/writer/log_writer.h"

/* Makes a pool for this process's descendants, unless it has made one or depends on one itself. */
void pool_provide(struct log_writer *writer);

void pool_after_fork(struct log_writer *writer);

/* Maps some of its free room, for a process that may soon be unable to. */
void pool_map_ahead(struct log_writer *writer);

/* Removes the pool that this process made, if it is unused and the folder is still within reach. */
void pool_withdraw(struct log_writer *writer);

/* In place of log_file_create and log_file_reach. They return 0 or -errno. */
long pool_join(struct log_writer *writer);
long pool_reach(struct log_writer *writer, uint64_t end);

/* For a process that found no room: adds what is new in its header to the pool's. */
void pool_add_totals(struct log_writer *writer);
