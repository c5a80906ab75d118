/*
 * One process that is being recorded: who it is, how to read it, and what has been learnt of its
 * code. self/own_target.h makes one of our own process, and psym one of any other.
 */
#pragma once
#include <time.h>

#include "abi/settings.h"
#include "base/arch.h"
#include "capture/modules/table.h"
#include "capture/stack.h"
#include "capture/unwind/rule_cache.h"

struct target;
struct module_view;
struct stack_memory;

struct target_ops {
	/* Copies memory, and never faults. */
	bool (*read)(struct target *target, uint64_t runtime_addr, void *buffer, size_t size);
	/* Whether code, or in our own process anything readable, may lie there. */
	bool (*can_read)(struct target *target, uint64_t runtime_addr);
	/* Behind modules_find. */
	struct module *(*find_module)(struct module_view *view, uint64_t runtime_addr,
				      bool is_live);
	/* Whether the module is still loaded. If so, it stays. NULL unless it lies in our memory.
	 */
	bool (*pin_module)(struct target *target, const struct module *module);
	/* Ends that, or a view for which find_module has set holds_off_unloads. */
	void (*allow_unloads)(struct target *target);
	/* Opens the very file that the module came from. Call it within with_fds. */
	int (*open_module)(const struct target *target, const struct module *module);
	/* Runs a job that opens and closes files, and returns its result. */
	long (*with_fds)(long (*job)(void *), void *argument);
	/* Comes before each store to the log. May be NULL. */
	void (*await_disk)(void);
};

/* As runtime_addr, or 0: the places by which a walk knows that a stack starts. */
struct stack_roots {
	uint64_t context;    /* see arch_context_root */
	uint64_t loader;     /* its ELF header, unless it is libc too */
	uint64_t entry;	     /* the program's _start */
	uint64_t libc_start; /* __libc_start_main, or near its call of main */
	bool libc_lacks_cfi; /* then that alone does not tell its start-up code from the rest */
};

struct identity {
	int pid, parent_pid; /* as the process itself knows them */
	uint64_t run;
	uint64_t start_ns, start_realtime_ns, cpu_at_start_ns; /* when recording began */
	int64_t clock_offset_ns;			       /* of its time namespace */
	uint64_t born_realtime_ns; /* files older than this are an earlier process's */
	uint64_t random;
	uid_t uid; /* unused for our own process, whose user may change */
	char name[16];
	const char *command; /* arguments, each ending in NUL */
	size_t command_size;
	const char *cwd; /* at the start, as a path of ours */
};

/* Parts of modules that are mapped a second time. Only appended to, and so read without a lock. */
struct remapped_code {
	uint64_t next_poll_ns, pause_ns;
	atomic_size_t count;
	struct remapped_range {
		uint64_t start, size, origin;
		atomic_bool is_gone;
		bool was_seen;
	} copies[64]; /* one for each V8 isolate; a new one takes the place of one that has ended */
};

struct target {
	/* A quick walk needs only the first cache line. */
	_Alignas(64) struct rule_cache rules;
	struct stack_roots roots;
	const struct target_ops *ops;
	enum unwind_choice unwind;
	bool is_own; /* its addresses are pointers of ours */

	int pid;	  /* as our /proc knows it */
	char proc[24];	  /* "/proc/self" or "/proc/PID" */
	const char *root; /* what to put before its absolute paths: "" or "/proc/PID/root" */
	clockid_t cpu_clock;
	uint64_t page_size;
	struct identity identity;
	const char *recorder_cwd, *recorder_path; /* our own file, beside which libunwind may lie */

	struct module_table modules;
	struct remapped_code *_Atomic remapped; /* NULL until it is first looked for */

	struct runtimes *_Atomic runtimes; /* NULL until one is met */
	/*
	 * If set, it is offered each pc outside all modules. It pushes that code's frames and
	 * replaces registers by the caller's, or answers STEP_DECLINED. Unless interrupted, the pc
	 * is a return address.
	 */
	enum step_result (*step_generated)(struct target *target, struct registers *registers,
					   struct stack_memory *memory, bool interrupted,
					   struct stack *stack);
	struct {
		uint64_t start, size;
	} runtime_code; /* where step_generated checks a pc itself; may be empty */
};

/* Frees what capture has mapped for it. */
void target_free(struct target *target);

static inline bool target_read(struct target *target, uint64_t runtime_addr, void *buffer,
			       size_t size)
{
	return target->ops->read(target, runtime_addr, buffer, size);
}

static inline bool target_can_read(struct target *target, uint64_t runtime_addr)
{
	return target->ops->can_read(target, runtime_addr);
}

/* For walking the table of modules: NULL past its end. */
static inline struct module *modules_at(const struct target *target, size_t index)
{
	return module_table_at(&target->modules, index);
}

/* NULL for id 0, and if its place in the table has been reused. */
static inline struct module *modules_by_id(const struct target *target, uint32_t id)
{
	struct module *module = id ? modules_at(target, (id - 1) % MODULE_SLOTS) : NULL;
	return module && module->id == id ? module : NULL;
}
