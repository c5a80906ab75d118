/* All the state of one log. Others use it through writer.h. */
#pragma once
#include "base/lock.h"
#include "capture/target.h"

/* The file, which is mapped rather than kept open. */
struct mapped_log {
	uint8_t *bytes; /* NULL until the file exists; moves when the file grows */
	uint64_t mapped, size;
	dev_t device;
	ino_t inode;
	char name[64]; /* without the suffix */
	char subfolder[16];
	bool is_marked_lost; /* see LOG_LOST_SUFFIX */
	bool is_reserved;    /* from writer_reserve until writer_trim */
	uint32_t slot;	     /* from 1 if this is no file of its own, but a part of the pool */
};

/* See pool.h. */
struct pool_use {
	struct log_writer *log; /* NULL if there is none */
	bool is_own;		/* this process made it */
	atomic_bool is_moving;
	bool is_left_out; /* it had no room for this process */
	uint64_t told_cpu_ns, told_lost;
};

struct segment_cursor {
	uint64_t sequence;
	uint32_t index, ever_used; /* of this segment; how many of them hold something */
	uint64_t start, next, end; /* offsets of the segment and of its next record */
	uint64_t resident_from;
	uint64_t retry_ns; /* after the disk has failed us, when to try again */
	enum log_loss failure;
};

/* Which stacks the segment already has. */
struct stack_table {
	uint64_t *words; /* NULL until the first stack */
	size_t bucket_count, added;
	uint32_t epoch, next_node;
};

struct saved_names {
	struct lock lock;
	atomic_bool is_wanted; /* by some module */
	uint64_t bytes;
};

/* Its part in keeping the folder under PSAMP_MAX_TOTAL. */
struct cap_state {
	uint64_t log_size;	   /* for which room has been claimed */
	uint64_t retry_ns;	   /* after a refusal */
	_Atomic uint64_t unbooked; /* bytes taken while the ledger was busy */
	atomic_bool wants_room;
};

/* The copies of the files in which runtimes name their generated code. */
struct jit_copies {
	struct lock lock;
	bool is_wanted; /* a sample has met generated code */
	uint64_t next_poll_ns;
	uint64_t map_whole_ns; /* when the copy last had all of the map */
	struct jit_copy {
		uint64_t size;			 /* so far */
		ino_t inode;			 /* of the original */
		uint64_t stale_size, stale_hash; /* what an earlier process left at its start */
	} map, map_times, jitdump;
};

enum { BACKLOG_BYTES = 2 << 20 };

/* See backlog.h. */
struct backlog {
	/* The owner provides these if several threads write: mmap might wait for the disk too. */
	uint8_t *bytes;
	struct lock lock; /* for adding */
	uint32_t drains;  /* each has redefined threads behind their backs */
	size_t next;
	atomic_size_t end;
	_Atomic uint64_t since_ns; /* 0 while it is empty */
};

enum { MAX_TITLE = 128 }; /* bytes, with the terminator */

/* Each target has one. */
struct log_writer {
	struct lock lock;
	/* Changes when all definitions must be repeated: in a new segment or process. Never 0. */
	uint32_t epoch;
	struct target *target;
	const struct settings *settings;
	const char *folder;
	struct log_header header;		      /* the file gets a copy whenever it changes */
	_Atomic uint64_t new_losses[LOG_LOSS_CAUSES]; /* that the header lacks */
	atomic_bool has_new_losses;
	struct backlog backlog;
	struct mapped_log file;
	struct pool_use pool;
	struct segment_cursor segment;
	struct stack_table stacks;
	struct cap_state cap;
	struct saved_names names;
	struct jit_copies jit;
	char title[MAX_TITLE];
	uint32_t process_epoch, title_epoch, events_epoch, event_count;
	struct defined_runtime {
		uint32_t epoch, revision;
	} runtimes[LOG_LANGUAGES];
	struct event *events[LOG_MAX_EVENTS];
};
