/*
 * Copies of the entries that came while another thread held the log for long, as when the disk
 * stalls or that thread is preempted. Whoever next has the log's lock writes them.
 */
#pragma once
#include "capture/writer/entry.h"

/* Fails if there is no room. */
bool backlog_add(struct backlog *backlog, const struct entry *entry);

/* Passes on those that are there now, oldest first. Needs the log's lock. */
void backlog_drain(struct log_writer *writer,
		   bool (*write)(struct log_writer *writer, const struct entry *entry));
