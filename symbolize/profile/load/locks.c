#include "profile/load/locks.h"

#include <fnmatch.h>
#include <string.h>

#include "log/syscalls.h"
#include "profile/load/prune.h"
#include "profile/load/tree.h"

/* Such a function is built on one of the others, and may lie further from the wait. */
enum { NEAR = 6, WRAPS = 16 };

/* A depth that ends with the innermost Python function. */
enum { TO_PYTHON = WRAPS + 1 };

/* The first that fits a stack holds, and for a lock the first that fits any of its stacks. */
static const struct known_kind {
	struct lock_kind kind;
	bool parks;   /* each thread waits on a word of its own, whatever the lock */
	size_t depth; /* in which one of the functions must be */
	const char *functions[6];
} kinds[] = {
	{{"GIL", true, true},
	 false,
	 WRAPS,
	 {"take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread", "PyGILState_Ensure"}},
	{{"Java monitors", true, false}, true, NEAR, {"ObjectMonitor::[eE]nter*"}},
	{{"Java locks", true, false}, true, WRAPS, {"java.util.concurrent.locks.*Lock.lock*"}},
	{{"LWLocks", true, false}, true, NEAR, {"LWLockAcquire*"}},
	{{"parking_lot locks", true, false}, true, WRAPS, {"*parking_lot::raw_*::lock_*slow*"}},
	{{"Abseil mutexes", true, false}, true, WRAPS, {"absl::*Mutex::LockSlow(*"}},
	{{"libc lock", true, false}, false, NEAR, {"*lll_lock_wait_private"}},
	{{"mutex", true, false},
	 false,
	 NEAR,
	 {"*lll_lock_wait", "*pthread_mutex_*lock*", "*Mutex*::lock_contended*"}},
	{{"rwlock", true, true}, false, NEAR, {"*pthread_rwlock_*lock*", "*RwLock*::*_contended*"}},
	/* Python builds all of these on its lock, and makes a new one for each wait. */
	{{"Python queues", false, false},
	 true,
	 WRAPS,
	 {"py::*Queue.get", "_queue_SimpleQueue_get*", "_queue.cpython*"}},
	{{"Python conditions", false, false}, true, TO_PYTHON, {"py::Condition.wait"}},
	{{"Python joins", false, false},
	 true,
	 TO_PYTHON,
	 {"py::Thread.join", "py::Thread._wait_for_tstate_lock", "py::_shutdown"}},
	{{"Python lock", true, false},
	 false,
	 TO_PYTHON,
	 {"PyThread_acquire_lock*", "py::SemLock.__enter__"}},
	{{"Python locks", true, false},
	 true,
	 TO_PYTHON,
	 {"_PyMutex_Lock*", "_PyParkingLot_Park", "_PySemaphore_Wait"}},
	{{"condition", false, true}, false, NEAR, {"*pthread_cond_*wait*", "*Condvar*::wait*"}},
	{{"semaphore", false, false}, false, NEAR, {"sem_*wait*", "__new_sem_wait*"}},
	{{"barrier", false, true}, false, NEAR, {"*pthread_barrier_wait"}},
	{{"join", false, false}, false, NEAR, {"*pthread_*join*", "std::thread::join*"}},
	{{"futex", false, false}, false, 0, {NULL}},
};

static const struct known_kind *const last_kind = kinds + COUNT_OF(kinds) - 1;

static bool waits_on_futex(const struct stacks *stacks, const struct log_sample *sample)
{
	uint16_t machine = stacks->builder->recording.logs.at[stacks->log].file.header.machine;
	const char *call = sample->activity == LOG_BLOCKED
				   ? syscall_name(machine, sample->cause - LOG_CAUSE_SYSCALL)
				   : NULL;
	return call && !strncmp(call, "futex", strlen("futex"));
}

void locks_note_sample(struct stacks *stacks, const struct log_sample *sample)
{
	struct builder *builder = stacks->builder;
	if (!sample->futex && !waits_on_futex(stacks, sample))
		return;
	struct futex_use use = {sample->futex, (uint32_t)builder->samples.count, PROFILE_NONE,
				PROFILE_NONE};
	uint64_t elf_addr;
	uint32_t slot = log_find_variable(stacks->reader, sample->futex, &elf_addr);
	if (sample->futex && slot != LOG_NO_MODULE) {
		use.address = elf_addr;
		use.module = stacks->modules.at[slot];
		if (builder->options->locks == LOCKS_NAMED)
			use.site = tree_site_in_module(builder, use.module, elf_addr);
	}
	*vector_add(&builder->futex_uses) = use;
}

static bool stack_fits(const struct profile *profile, uint32_t node, const struct known_kind *kind)
{
	for (size_t depth = 0; node != PROFILE_NONE && depth < kind->depth;
	     node = profile->nodes.at[node].parent) {
		const struct profile_function *function = node_function(profile, node);
		depth += function->kind != FUNCTION_PSEUDO && !node_frame(profile, node)->inlined;
		for (const char *const *pattern = kind->functions; *pattern; pattern++)
			if (!fnmatch(*pattern, function->name, 0))
				return true;
		if (kind->depth == TO_PYTHON && function->language == LOG_LANGUAGE_PYTHON)
			break;
	}
	return false;
}

static const struct known_kind *kind_of(const struct profile *profile, uint32_t node,
					struct intmap *by_node)
{
	uint32_t *index = intmap_slot(by_node, node);
	if (*index == INTMAP_NONE)
		for (*index = 0; kinds + *index < last_kind; ++*index)
			if (stack_fits(profile, node, &kinds[*index]))
				break;
	return &kinds[*index];
}

/* Without its variable. */
static struct profile_lock lock_of(const struct builder *builder, const struct futex_use *use,
				   const struct known_kind *kind, const uint64_t *module_keys)
{
	const struct profile *profile = builder->profile;
	uint32_t process = profile->threads.at[profile->samples.at[use->sample].thread].process;
	struct profile_lock lock = {&kind->kind, (uint64_t)(kind - kinds), .process = process};
	if (kind->parks || !use->address)
		return lock;
	lock.address = kind->kind.has_inner_words ? use->address & ~UINT64_C(7) : use->address;
	lock.module = use->module == PROFILE_NONE ? NULL : builder->modules.at[use->module].name;
	lock.key = hash_mix(lock.module ? module_keys[use->module]
					: image_key(&profile->processes.at[process].header),
			    lock.address);
	return lock;
}

static void name_lock(const struct builder *builder, uint32_t site, struct profile_lock *lock)
{
	const struct profile *profile = builder->profile;
	const struct profile_frame *frame =
		&profile->frames.at[builder->sites.at[site].first_frame];
	const struct profile_function *variable = &profile->functions.at[frame->function];
	if (variable->kind != FUNCTION_NAMED ||
	    lock->address - frame->code_start >= frame->code_size)
		return;
	lock->variable = variable->name;
	lock->variable_start = frame->code_start;
	lock->variable_size = frame->code_size;
}

void locks_identify(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct intmap kind_by_node = {0}, by_key = {0};
	AUTO_FREE uint64_t *module_keys = xcalloc(builder->modules.count, sizeof *module_keys);
	for (size_t i = 0; i < builder->modules.count; i++) {
		struct module_key key = module_key(&builder->modules.at[i].identity);
		module_keys[i] = hash_bytes(key.text, strlen(key.text));
	}
	for (size_t i = 0; i < builder->futex_uses.count; i++) {
		const struct futex_use *use = &builder->futex_uses.at[i];
		/* A holder's stack shows what it does meanwhile, not what it holds. */
		const struct known_kind *kind =
			builder->options->locks == LOCKS_HELD
				? last_kind
				: kind_of(profile, profile->samples.at[use->sample].node,
					  &kind_by_node);
		struct profile_lock fresh = lock_of(builder, use, kind, module_keys);
		uint32_t *index = intmap_slot(&by_key, fresh.key);
		if (*index == INTMAP_NONE) {
			if (fresh.address && use->site != PROFILE_NONE)
				name_lock(builder, use->site, &fresh);
			*index = (uint32_t)profile->locks.count;
			*vector_add(&profile->locks) = fresh;
		}
		if (fresh.kind < profile->locks.at[*index].kind)
			profile->locks.at[*index].kind = fresh.kind;
		*vector_add(&profile->lock_uses) = (struct lock_use){use->sample, *index};
	}
	intmap_free(&kind_by_node);
	intmap_free(&by_key);
	if (builder->options->locks == LOCKS_NAMED) /* variables have been named as functions */
		drop_unused(profile);
}
