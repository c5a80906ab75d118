/*
 * The log of one executed image: all that the recorder and the reader share. docs/format.md
 * describes it for people. Every integer is little-endian.
 *
 *   struct log_header | segment 0 | segment 1 | ...
 *   segment = struct log_segment | record | record | ... | zeros
 *
 * A log has segment_count segments, segment i at header_size + i * segment_size; readers take them
 * in order of sequence, and a log that rotates reuses them. If segment_size is 0, the only one runs
 * to the end of the file. A segment defines everything that it refers to, before the
 * reference. Event, module and thread ids hold for the whole log, and their records are repeated
 * in each segment that needs them. Node and function ids hold within one segment.
 */
#pragma once
#include <stdint.h>

#define LOG_MAGIC "PSAMPLOG"
#define LOG_SUFFIX ".psamp"

/* An empty file RUN-PID.lost, with RUN in 16 hexadecimal digits, stands for a log that had no room.
 */
#define LOG_LOST_SUFFIX ".lost"

enum {
	LOG_VERSION = 3,
	LOG_MAX_DEPTH = 2048,	   /* frames in a stack */
	LOG_MAX_EVENTS = 32,	   /* event ids are below this */
	LOG_MAX_MODULES = 1 << 20, /* module ids are below this */
	LOG_MAX_NODES = 1 << 24,   /* node ids are below this */
	LOG_MAX_SEGMENTS = 1 << 16,
	LOG_MAX_BUILD_ID = 64, /* bytes */
	LOG_MAX_VALUES = 16,   /* values in a sample */
};

enum log_engine { LOG_ENGINE_PERF = 1, LOG_ENGINE_TIMER };

/* Why some or all threads took the timer. engine_errno has the kernel's answer, if it gave one. */
enum log_engine_reason {
	LOG_REASON_NONE,
	LOG_REASON_REQUESTED,	  /* PSAMP_ENGINE=timer */
	LOG_REASON_REFUSED,	  /* perf_event_open failed and no seccomp filter is in force */
	LOG_REASON_SECCOMP,	  /* a seccomp filter refuses the call or would kill for it */
	LOG_REASON_LOCKED_MEMORY, /* the locked-memory limit allows no further event */
	LOG_REASON_SWITCHES,	  /* a thread switched so often that its event slowed it down */
	LOG_REASON_TASK_LIMIT,	  /* there was no room for the thread that opens events */
	LOG_REASON_NO_THREAD,	  /* that thread was forbidden */
};

enum log_unwinder {
	LOG_UNWIND_AUTO,
	LOG_UNWIND_DWARF,
	LOG_UNWIND_FP,
	LOG_UNWIND_NO_LIBUNWIND, /* frame pointers, because libunwind could not be loaded */
};

enum log_state {
	LOG_RUNNING, /* or killed: the figures are then those of the last tick */
	LOG_EXITED,
	LOG_EXECED,
	LOG_DETACHED, /* psym stopped recording it from outside, and it ran on */
};

enum log_ending {
	LOG_ENDING_UNKNOWN, /* its recorder did not note endings */
	LOG_ENDING_AWAITED, /* none was seen */
	LOG_ENDING_EXIT,
	LOG_ENDING_SIGNAL,
};

enum log_flags {
	LOG_FLAG_RUN_ROOT = 1 << 0,	 /* the first image of its run */
	LOG_FLAG_FORKED = 1 << 1,	 /* a child that runs its parent's image */
	LOG_FLAG_WINDOWED = 1 << 2,	 /* a delay, a duration or psamp_stop() left time out */
	LOG_FLAG_OLD_TIMERS = 1 << 3,	 /* a CPU timer may have interrupted system calls */
	LOG_FLAG_SANDBOXED = 1 << 4,	 /* sampling stopped for the host's own seccomp filter */
	LOG_FLAG_NAMES_UNSAVED = 1 << 5, /* saving names was switched off */
	LOG_FLAG_OUTSIDE = 1 << 6,	 /* psym recorded it from another process */
	LOG_FLAG_STALE_MAP = 1 << 7,	 /* its perf map began with an earlier process's lines */
	LOG_FLAG_GO = 1 << 8,		 /* Go runs in it, and exits without telling the recorder */
	LOG_FLAG_DEEP_STACKS = 1 << 9,	 /* from outside: some went beyond the kernel's copy */
	LOG_FLAG_MEMORY_REFUSED = 1
				  << 10, /* from outside: psym needed its memory, and was refused */
	LOG_FLAG_USER_TIME_ONLY = 1 << 11,  /* the kernel is too old, or psym lacked the right */
	LOG_FLAG_32_BIT = 1 << 12,	    /* from outside: its stacks cannot be unwound */
	LOG_FLAG_MEMORY_FILTERED = 1 << 13, /* what refused its memory was a seccomp filter */
	LOG_FLAG_NO_SAMPLER = 1 << 14,	    /* a thread could have neither timer nor event */
	LOG_FLAG_POOL = 1 << 15,	    /* other logs follow this one: see log_pool.h */
};

/* Why samples were not recorded: the index into log_header.lost. */
enum log_loss {
	LOG_LOST_MAX_SIZE,  /* PSAMP_MAX_SIZE */
	LOG_LOST_DISK,	    /* the file could not grow: see disk_errno */
	LOG_LOST_KERNEL,    /* the kernel's ring was full */
	LOG_LOST_BUSY,	    /* another thread held the log for too long */
	LOG_LOST_THROTTLED, /* the kernel held samples back, for their rate */
	LOG_LOST_MAX_TOTAL, /* running processes had filled PSAMP_MAX_TOTAL */
	LOG_LOSS_CAUSES = 8,
};

/* All that PSAMP_MAX_TOTAL has removed from a folder so far. Times are CLOCK_REALTIME. */
struct log_removals {
	uint64_t first_ns; /* of the first removal. Of tallies that share it, the largest holds */
	uint64_t until_ns; /* the latest end of a removed log */
	uint64_t logs, cpu_ns;
};

/*
 * The recorder updates this in place. Times named *_ns without "cpu" are CLOCK_MONOTONIC.
 *
 * The image's CPU time is cpu_end_ns - cpu_begin_ns - cpu_paused_ns. The process's CPU clock runs
 * on through exec, so for an image that follows another one of its process (the same run, pid and
 * pid_namespace, and not LOG_FLAG_FORKED) the larger of cpu_begin_ns and that one's cpu_end_ns
 * applies. A child that execs before its first sample leaves no log for the time before.
 */
struct log_header {
	char magic[8];
	uint32_t version;
	uint32_t header_size;  /* readers take fields beyond it as zero and skip unknown ones */
	uint64_t segment_size; /* 0 if there is only one */
	uint32_t segment_count;
	uint16_t machine; /* EM_X86_64 or EM_AARCH64 */
	uint16_t flags;	  /* enum log_flags */

	uint64_t run;		/* shared by a process and its descendants */
	uint64_t pid_namespace; /* its inode; 0 without /proc */
	uint32_t pid;
	uint32_t parent_pid;
	uint64_t start_realtime_ns; /* CLOCK_REALTIME at start_ns */
	uint64_t start_ns;
	uint64_t end_ns; /* of the latest tick, or of the end */

	uint64_t cpu_at_start_ns; /* the process's CPU clock at start_ns */
	uint64_t cpu_begin_ns;	  /* 0, or that clock when PSAMP_DELAY ended */
	uint64_t cpu_end_ns;
	uint64_t cpu_paused_ns;
	uint64_t system_cpu_ns;	  /* the part of cpu_end_ns that getrusage gave as system time; */
	uint64_t children_cpu_ns; /* and the time of waited-for descendants. Both set at the end */

	uint32_t frequency;
	uint8_t state;	       /* enum log_state */
	uint8_t engine;	       /* enum log_engine: perf unless no thread could have it */
	uint8_t engine_reason; /* enum log_engine_reason */
	uint8_t unwinder;      /* enum log_unwinder */
	uint32_t engine_errno;
	uint16_t disk_errno; /* why the latest LOG_LOST_DISK came about; 0 if unknown */
	uint8_t ending;	     /* enum log_ending: of the process, in its last image */
	uint8_t ending_code; /* the exit status or the signal */

	uint64_t lost[LOG_LOSS_CAUSES]; /* samples */
	char comm[16];			/* may fill the array without a terminator */

	struct log_removals removals; /* as this process last learnt */
	uint8_t is_locked;	      /* its writer holds a flock on it for as long as it lives */
	uint8_t met_max_total;	      /* it has rotated early, in a full folder */
	int16_t clock_offset_ms;  /* with the next, what its time namespace adds to the clock. */
	int32_t clock_offset_s;	  /* The log's times are without that, and a jitdump's with it */
	uint8_t saved_names[248]; /* a Bloom filter of those that it needs: see saved_bits */
};

_Static_assert(sizeof(struct log_header) == 512, "the header is part of the format");

enum { LOG_FIRST_HEADER_SIZE = 224 }; /* in version 1 */

enum { LOG_NO_STATUS = -1 };

/* wait_status is as wait() gives it, or LOG_NO_STATUS. */
static inline void log_put_ending(struct log_header *header, int wait_status)
{
	int signal = wait_status & 0x7f;
	header->ending = wait_status < 0 ? LOG_ENDING_AWAITED
			 : signal	 ? LOG_ENDING_SIGNAL
					 : LOG_ENDING_EXIT;
	header->ending_code = (uint8_t)(wait_status < 0 ? 0 : signal ? signal : wait_status >> 8);
}

struct log_segment {
	uint64_t sequence; /* from 1; 0 while the segment is unused or being cleared */
	uint64_t start_ns;
	uint64_t cpu_ns; /* the process's CPU clock at start_ns, less cpu_paused_ns until then */
};

/*
 * A record is a 16-bit word and a body, and starts at an even offset:
 *
 *   word:  bits 0-9 the record's size in units of 2 bytes, word included; bits 10-15 its kind.
 *
 * A writer claims the space by storing the word with kind LOG_PENDING, and stores the true kind
 * last. Readers skip pending and unknown kinds, and stop at a zero word. No record exceeds
 * LOG_MAX_UNITS: long stacks are split, and a path is cut to its last 1,024 bytes.
 *
 * Bodies are made of u (unsigned LEB128), s (zigzag, then LEB128) and b (u length, then bytes).
 * Readers ignore what follows the fields they know; one zero byte may pad the record.
 */
enum { LOG_SIZE_BITS = 10, LOG_MAX_UNITS = (1 << LOG_SIZE_BITS) - 1 };

enum log_kind {
	LOG_PENDING,
	/* b command line (arguments end in NUL; cut at 1,024 bytes), b host name */
	LOG_PROCESS,
	/*
	 * u event, b name, u enum log_unit, u period (in that unit; a sample's weight counts
	 * periods), u enum log_event_status, b note (for people: what was done instead, or why
	 * not), b value names (each ends in NUL). A later record for the same event replaces it.
	 */
	LOG_EVENT,
	/*
	 * u module (from 1), u enum log_module_flags, u time_us first seen, u load bias, u file
	 * size, u mtime_ns, b build-id, b absolute path, u count of PT_LOADs, and for each: u
	 * elf_addr, u size in memory, u file offset, u p_flags. Then u content_hash(), or 0. Each
	 * load of a file gets a new id.
	 */
	LOG_MODULE,
	/* u module, u time_us at which it was found unloaded */
	LOG_UNLOAD,
	/*
	 * u thread (from 0; an id is reused after its thread has ended), u tid, u time_us, b name,
	 * b label. It applies to that id's later samples and restarts their clock at time_us.
	 */
	LOG_THREAD,
	/*
	 * u first node, u parent node, u count, then count frames, outermost first. They become the
	 * nodes first, first + 1, ..., each the child of the one before. A frame is a u holding
	 * zigzag(address - previous address) << 1 | new_module, then u module if new_module is set;
	 * a record starts at address 0 in module 0. The address is an elf_addr, or a runtime_addr
	 * in module 0 (no file: generated code). It lies inside the instruction to name: 1 has
	 * already been taken from return addresses. See also LOG_IN_FUNCTION and LOG_IN_MARK.
	 */
	LOG_STACK,
	/*
	 * u thread, s microseconds since that thread's previous sample or LOG_THREAD, u leaf node,
	 * u event << 3 | LOG_INFERRED or 0 | enum log_activity, u weight. With LOG_IN_SYSTEM or
	 * LOG_BLOCKED a u enum log_cause follows. Then one u for each value name of the event. A
	 * wait on a futex ends with u runtime_addr of its word.
	 *
	 * A tick has 0 there, and then its struct tick_evidence: u tick_us, u met << 1 |
	 * is_system_only, u elapsed, u sleeps, u preemptions. Its weight counts microseconds: the
	 * CPU time since the thread's previous tick that no other record has.
	 */
	LOG_SAMPLE,
	/*
	 * u event, u token, u time_us + 1: the sampled allocation whose first value is this token
	 * was freed. Version 1 lacks the time, and a padding byte then reads as 0.
	 */
	LOG_FREE,
	/* u event, u total: the event's exact count so far, where the kernel gives one */
	LOG_TOTAL,
	/*
	 * u thread, u time_us, u enum log_unplaced, u nanoseconds: CPU time that the thread used
	 * shortly before time_us, and that no stack can be given.
	 */
	LOG_UNPLACED,
	/* u time_us, u the image's CPU time so far, as the header would give it, in nanoseconds */
	LOG_CLOCK,
	/*
	 * u function (below 2^32, in any order), u enum log_language, u line of its definition,
	 * b name as it is shown, b source file (may be empty). Several ids may mean one function.
	 */
	LOG_FUNCTION,
	/*
	 * u enum log_language, u enum log_runtime_status, b name with version ("CPython 3.8.18").
	 * A later record for the same language replaces it.
	 */
	LOG_RUNTIME,
	/*
	 * As LOG_SAMPLE, with the word of a mutex at its end: the thread held that mutex there, and
	 * others had waited for it. It is no part of the event's total, and the thread's clock
	 * stays.
	 */
	LOG_HOLD,
	/* b what the program has written over its first argument. Each change may have a record. */
	LOG_TITLE,
	/*
	 * With alloc: u resident bytes at the start, u their peak so far, u 1 if PYTHONMALLOC
	 * chooses malloc.
	 */
	LOG_RESIDENT,
	/*
	 * u thread, u nanoseconds: the thread's label has been set for this much longer, in any
	 * threads of the process. A reader gives a label no more CPU or wall time than that.
	 */
	LOG_LABEL_TIME,
};

/* In a frame, these stand in place of a module. */
enum {
	LOG_IN_FUNCTION = LOG_MAX_MODULES, /* the address is a function's id; u line follows */
	LOG_IN_MARK,			   /* the address is an enum log_mark */
};

/* A frame that stands for frames that are missing. */
enum log_mark {
	LOG_MARK_GAP,		/* native frames between those above and below it */
	LOG_MARK_UNREAD_PYTHON, /* frames that were half built, or changed while being read */
	LOG_MARK_UNREAD_JAVA,
	LOG_MARKS,
};

enum log_language {
	LOG_LANGUAGE_NATIVE,
	LOG_LANGUAGE_KERNEL,
	LOG_LANGUAGE_PYTHON,
	LOG_LANGUAGE_JAVA,
	LOG_LANGUAGE_JAVASCRIPT,
	LOG_LANGUAGES,
};

/* Whether a runtime's frames can be read. */
enum log_runtime_status {
	LOG_RUNTIME_OK,
	LOG_RUNTIME_UNKNOWN_VERSION,
	LOG_RUNTIME_UNKNOWN_BUILD, /* a known version, but laid out otherwise */
};

/* Why CPU time has no stack. Readers take an unknown cause as they take time without a record. */
enum log_unplaced {
	LOG_UNPLACED_LOCKSTEP,	      /* only the tick samples, and the thread is in step with it */
	LOG_UNPLACED_LOCKSTEP_SYSTEM, /* the same for system time, which only the tick ever sees */
	LOG_UNPLACED_SIGNAL_BLOCKED,  /* as in a handler that runs on an alternate stack */
	LOG_UNPLACED_RECORDER,	      /* our own work */
	LOG_UNPLACED_WATCHER,	      /* the thread that `wall` adds; thread means nothing here */
	LOG_UNPLACED_THREAD_END,      /* between a thread's last sample and its end */
	LOG_UNPLACED_NO_SAMPLER,      /* a limit left the thread with neither timer nor event */
	LOG_UNPLACED_SYSTEM,	      /* in the kernel, where nothing may sample it */
	LOG_UNPLACED_LOST,	      /* while samples were being lost; it may be system time too */
	LOG_UNPLACED_THREAD_START,    /* between a thread's last tick and its first perf event */
	LOG_UNPLACED_LATE_SIGNAL,     /* gVisor delivered it in a sleep, or some ticks later */
	LOG_UNPLACED_TIMER_OFF,	      /* no perf event, and a timer could interrupt system calls */
	LOG_UNPLACED_THREAD_ENDS,     /* the sum of many short ones; thread means nothing here */
	LOG_UNPLACED_SAVING_NAMES,
};

/* time_us counts from log_header.start_ns. */

/* The two roots. A stack below LOG_NODE_TRUNCATED did not reach its thread's start. */
enum { LOG_NODE_ROOT, LOG_NODE_TRUNCATED, LOG_FIRST_NODE };

enum log_unit { LOG_UNIT_NS, LOG_UNIT_COUNT, LOG_UNIT_BYTES };

enum log_event_status { LOG_EVENT_OK, LOG_EVENT_DEGRADED, LOG_EVENT_UNAVAILABLE };

enum log_module_flags {
	LOG_MODULE_MAIN = 1 << 0,
	LOG_MODULE_VDSO = 1 << 1,
	LOG_MODULE_NO_FILE =
		1 << 2, /* the path no longer held this file: mtime is 0, and size may be */
};

enum log_activity {
	LOG_IN_USER,
	LOG_IN_SYSTEM,
	LOG_RUNNABLE, /* waiting for a CPU */
	LOG_BLOCKED,
};

/* A caller in the sample's stack was found from machine code, for want of CFI. */
enum { LOG_INFERRED = 4 };

/* What the kernel was doing for the thread. */
enum log_cause {
	LOG_CAUSE_OTHER, /* no system call: a page fault, or an interrupt's deferred work */
	LOG_CAUSE_UNKNOWN_SYSCALL,
	LOG_CAUSE_SYSCALL, /* plus its number on log_header.machine */
};
