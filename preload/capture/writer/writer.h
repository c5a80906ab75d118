/*
 * Writes one target's log, and saves what will name its frames. The calls declared here take the
 * writer's lock themselves, and count what cannot be written. Those for a record do not wait for
 * long while another thread has that lock: see backlog.h.
 */
#pragma once
#include "capture/writer/entry.h"
#include "capture/writer/header.h"
#include "capture/writer/log.h"

/*
 * Starts a zeroed writer, or starts one over in the child of a fork, where it keeps its events. The
 * file is made at the first record, or by writer_open. All arguments must stay in place.
 */
void writer_start(struct log_writer *writer, struct target *target, const struct settings *settings,
		  const char *folder, uint16_t flags);

bool writer_sample(struct log_writer *writer, struct writer_thread *thread,
		   const struct sample *sample, const struct stack *stack);

/* A LOG_HOLD. One that cannot be written is no lost sample. */
void writer_hold(struct log_writer *writer, struct writer_thread *thread, const struct sample *hold,
		 const struct stack *stack);

/* It must fit MAX_TITLE. It opens no file, but waits for the first record. */
void writer_title(struct log_writer *writer, const char *title);

/* A record that holds only numbers, such as LOG_FREE or LOG_TOTAL. */
bool writer_numbers(struct log_writer *writer, enum log_kind kind, const uint64_t *numbers,
		    size_t count);

static inline bool writer_pair(struct log_writer *writer, enum log_kind kind, uint64_t first,
			       uint64_t second)
{
	return writer_numbers(writer, kind, (uint64_t[]){first, second}, 2);
}

/* thread is NULL for the watcher. */
void writer_unplaced(struct log_writer *writer, struct writer_thread *thread, uint64_t time_ns,
		     enum log_unplaced cause, uint64_t cpu_ns);

/* The thread's label has been set for this much longer. */
void writer_label_time(struct log_writer *writer, struct writer_thread *thread, uint64_t time_ns,
		       uint64_t set_ns);

void writer_unload(struct log_writer *writer, const struct module *module);

void writer_lost(struct log_writer *writer, enum log_loss cause, uint64_t count);

/* Does the slow work that samples leave behind, as far as it is due. Returns whether any was. */
bool writer_save_files(struct log_writer *writer, uint64_t now_ns);

/* Does all of it, as at the end. */
void writer_flush_files(struct log_writer *writer);

/* Flushes, trims the file and frees the writer's memory. No other thread may be using it. */
void writer_close(struct log_writer *writer);
