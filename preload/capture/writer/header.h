/*
 * Changes to the log's header. Each reaches the file at once, or waits in memory until there is
 * one. They need the writer's lock, unless no other thread can be using it.
 */
#pragma once
#include "capture/writer/log_writer.h"

/* From the target's identity. What is known of the engine and the unwinder stays. */
void header_reset(struct log_writer *writer, uint16_t flags);

void header_publish(struct log_writer *writer);

void writer_add_flags(struct log_writer *writer, uint16_t flags);

/* error is the kernel's answer to perf_event_open, or 0. */
void writer_set_engine(struct log_writer *writer, enum log_engine engine,
		       enum log_engine_reason reason, int error);

void writer_set_name(struct log_writer *writer, const char name[16]);

/* Leaves out the CPU time that the process used before its recording began. */
void writer_skip_earlier_cpu(struct log_writer *writer);

/* Moves the end on to these clock readings. was_paused tells about the time since the last call. */
void writer_account(struct log_writer *writer, uint64_t end_ns, uint64_t cpu_ns, bool was_paused);

/* LOG_RUNNING takes it back, as after a failed exec. */
void writer_set_ending(struct log_writer *writer, enum log_state state, uint64_t system_cpu_ns,
		       uint64_t children_cpu_ns);
