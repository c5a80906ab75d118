/*
 * Reads a log's records in order, live or not, and checks what each refers to.
 *
 *   struct log_reader *reader;
 *   if ((error = log_reader_open(&file, &reader))) ...
 *   for (struct log_record record; log_next(reader, &record);) ...
 *   if (log_damage(reader)) ...
 *   log_reader_close(reader);
 */
#pragma once
#include "log/record.h"

/* In place of a module's slot. */
#define LOG_NO_MODULE UINT32_MAX	   /* generated code */
#define LOG_FUNCTION_NODE (UINT32_MAX - 1) /* the address is a pair_key of slot and line */
#define LOG_MARK_NODE (UINT32_MAX - 2)	   /* the address is an enum log_mark */

struct log_node {
	uint64_t address;
	uint32_t parent; /* a node slot; the two roots have their ids as slots */
	uint32_t module_slot;
};

struct log_reader;

/* file must have passed log_read_header, and must outlive the reader. */
struct error *log_reader_open(const struct log_input *file, struct log_reader **reader);
void log_reader_close(struct log_reader *reader);

/* Damage ends a segment, and reading goes on with the next. Returns false after the last. */
bool log_next(struct log_reader *reader, struct log_record *record);

/* The next record will be the start of the next segment. */
void log_skip_segment(struct log_reader *reader);

/* When the next segment began, by CLOCK_MONOTONIC; UINT64_MAX in the last. No record is later. */
uint64_t log_segment_end_ns(const struct log_reader *reader);

/* The current segment's nodes by slot, valid until log_next. count may be NULL. */
const struct log_node *log_nodes(const struct log_reader *reader, size_t *count);

/* The slot of the module among whose variables an address lies at present, or LOG_NO_MODULE. */
uint32_t log_find_variable(const struct log_reader *reader, uint64_t runtime_addr,
			   uint64_t *elf_addr);

/* NULL, or the first damage: "cut at byte 4096", "damaged at byte 512: a record has no size". */
const char *log_damage(const struct log_reader *reader);
