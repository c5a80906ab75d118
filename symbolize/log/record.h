/* The records of abi/log_format.h, decoded. What they point to lasts until the next is read. */
#pragma once
#include "abi/tick_evidence.h"
#include "log/stream.h"

enum {
	LOG_MAX_BODY = 2 * LOG_MAX_UNITS,
	LOG_MAX_THREADS = 1 << 22, /* thread ids are below this */
	LOG_SEGMENT_START = 64,	   /* a kind that no record has */
};

#define LOG_NO_THREAD UINT32_MAX

/* A terminator follows the bytes, which may hold NULs themselves. */
struct log_bytes {
	const char *text;
	size_t size;
};

/* A slot, set by log_next, numbers the ids of one log without gaps, in order of arrival. */

struct log_process {
	struct log_bytes command, host;
};

struct log_event {
	uint32_t id;
	const char *name, *note;
	enum log_unit unit;
	uint64_t period;
	enum log_event_status status;
	uint32_t value_count;
	const char *value_names[LOG_MAX_VALUES];
};

struct log_load {
	uint64_t elf_addr, size, file_offset, flags;
};

struct log_module {
	uint32_t id, slot;
	uint64_t flags, time_us, bias, file_size, mtime_ns, content_hash;
	struct log_bytes build_id;
	const char *path;
	const struct log_load *loads;
	uint32_t load_count;
};

struct log_unload {
	uint32_t module;
	uint64_t time_us;
};

struct log_thread_record {
	uint32_t id, slot, tid;
	uint64_t time_us;
	const char *name, *label;
};

struct log_frame {
	uint64_t address;
	uint32_t module; /* or LOG_IN_FUNCTION, or LOG_IN_MARK */
	uint32_t line;	 /* in a function */
};

struct log_function {
	uint32_t id, slot; /* slots start over in each segment */
	enum log_language language;
	uint32_t first_line;
	const char *name, *file;
};

struct log_runtime {
	enum log_language language;
	enum log_runtime_status status;
	const char *name;
};

struct log_stack {
	uint32_t first, parent, count;
	const struct log_frame *frames;
};

/* LOG_SAMPLE and LOG_HOLD. */
struct log_sample {
	uint32_t thread, node, event;
	enum log_activity activity;
	int64_t delta_us;
	uint64_t periods, cause;
	uint64_t values[LOG_MAX_VALUES];
	uint32_t value_count;
	bool is_inferred;
	uint64_t futex; /* a runtime_addr, or 0 */
	struct tick_evidence tick;
	/* Set by log_next: */
	uint32_t thread_slot, node_slot;
	uint64_t time_us, weight;
};

struct log_unplaced_time {
	uint32_t thread;
	uint32_t thread_slot; /* LOG_NO_THREAD if it is of no known thread */
	uint64_t time_us, cause, cpu_ns;
};

struct log_label_time {
	uint32_t thread, thread_slot;
	uint64_t set_ns;
};

struct log_clock {
	uint64_t time_us, cpu_ns;
};

struct log_resident {
	uint64_t start_bytes, peak_bytes;
	bool python_uses_malloc;
};

/* LOG_FREE and LOG_TOTAL. */
struct log_tally {
	uint32_t event;
	uint64_t value;
	bool has_time; /* only a free may */
	uint64_t time_us;
};

struct log_record {
	unsigned kind; /* enum log_kind, LOG_SEGMENT_START, or one that is unknown */
	uint64_t offset;
	uint32_t size;
	union {
		struct log_segment segment;
		struct log_process process;
		struct log_bytes title;
		struct log_event event;
		struct log_module module;
		struct log_unload unload;
		struct log_thread_record thread;
		struct log_function function;
		struct log_runtime runtime;
		struct log_stack stack;
		struct log_sample sample;
		struct log_tally tally;
		struct log_resident resident;
		struct log_unplaced_time unplaced;
		struct log_clock clock;
		struct log_label_time label_time;
	};
};

struct log_decoder {
	uint32_t value_counts[LOG_MAX_EVENTS];
	union {
		struct log_frame frames[LOG_MAX_BODY];
		struct log_load loads[LOG_MAX_BODY / 4];
	};
	char text[LOG_MAX_BODY + 8];
};

/* Returns NULL, or what is wrong with the record. It does not check what the record refers to. */
const char *log_decode(struct log_decoder *decoder, const struct raw_record *raw,
		       struct log_record *record);

/*
 * How much of a command line is the program's name. It is 0 if that has a space in it, as when the
 * program has written a title over its arguments.
 */
size_t log_program_size(const struct log_process *process);
