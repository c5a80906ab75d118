/* malloc and its kin. None takes more than three words, so one type of function stands for all. */
#include "hooks/allocator.h"

#include <string.h>

#include "abi/settings.h"
#include "base/sys.h"
#include "base/text.h"
#include "engine/alloc/alloc.h"
#include "engine/alloc/live_blocks.h"
#include "engine/alloc/resident.h"
#include "environment.h"
#include "hooks/rebind.h"
#include "self/libc.h"

/* X(symbol, kind of hook, bytes asked for by the arguments a, b and c) */
#define C_FUNCTIONS(X)                                                                             \
	X(malloc, ALLOCATE, a)                                                                     \
	X(calloc, ALLOCATE, (a) * (b))                                                             \
	X(aligned_alloc, ALLOCATE, b)                                                              \
	X(memalign, ALLOCATE, b)                                                                   \
	X(valloc, ALLOCATE, a)                                                                     \
	X(pvalloc, ALLOCATE, a)                                                                    \
	X(mallocx, ALLOCATE, a)                                                                    \
	X(posix_memalign, ALLOCATE_INTO, c)                                                        \
	X(realloc, RESIZE, b)                                                                      \
	X(rallocx, RESIZE, b)                                                                      \
	X(free, RELEASE, 0)                                                                        \
	X(free_sized, RELEASE, 0)                                                                  \
	X(free_aligned_sized, RELEASE, 0)                                                          \
	X(dallocx, RELEASE, 0)                                                                     \
	X(sdallocx, RELEASE, 0)

#define OPERATOR_FORMS(X, start, kind)                                                             \
	X(start, kind, a)                                                                          \
	X(start##RKSt9nothrow_t, kind, a)                                                          \
	X(start##St11align_val_t, kind, a)                                                         \
	X(start##St11align_val_tRKSt9nothrow_t, kind, a)

#define DELETE_FORMS(X, start)                                                                     \
	OPERATOR_FORMS(X, start, RELEASE)                                                          \
	X(start##m, RELEASE, 0)                                                                    \
	X(start##mSt11align_val_t, RELEASE, 0)

#define FUNCTIONS(X)                                                                               \
	C_FUNCTIONS(X)                                                                             \
	OPERATOR_FORMS(X, _Znwm, ALLOCATE)                                                         \
	OPERATOR_FORMS(X, _Znam, ALLOCATE)                                                         \
	DELETE_FORMS(X, _ZdlPv)                                                                    \
	DELETE_FORMS(X, _ZdaPv)

typedef uintptr_t word;
typedef void *function(word a, word b, word c);

#define INDEX(name, kind, size) AT_##name,
enum { FUNCTIONS(INDEX) FUNCTION_COUNT };

LARGE static struct binding bindings[FUNCTION_COUNT];

/* operator new may throw through this, so nothing is held during the call. */
__attribute__((noinline)) static void *allocate(word a, word b, word c, size_t size, function *next)
{
	uint64_t bytes = alloc_weigh(size);
	void *block = next(a, b, c);
	if (block && bytes)
		alloc_record(block, bytes, ALLOC_CALLER());
	return block;
}

__attribute__((noinline)) static void *allocate_into(word a, word b, word c, size_t size,
						     function *next)
{
	uint64_t bytes = alloc_weigh(size);
	void *error = next(a, b, c);
	if (!(int)(word)error && bytes)
		alloc_record(*(void **)a, bytes, ALLOC_CALLER());
	return error;
}

__attribute__((noinline)) static void *resize(word a, word b, word c, size_t size, function *next)
{
	uint64_t token = live_blocks_may_hold(a) ? alloc_detach((void *)a) : 0;
	uint64_t bytes = byte_sampler_passes(&alloc_sampler, size) ? 0 : alloc_weigh(size);
	void *block = next(a, b, c);
	if (token)
		alloc_settle((void *)a, token, block || !size);
	if (block && bytes)
		alloc_record(block, bytes, ALLOC_CALLER());
	return block;
}

__attribute__((noinline)) static void *release(word a, word b, word c, size_t size, function *next)
{
	(void)size;
	alloc_release((void *)a);
	return next(a, b, c);
}

/* For each kind: whether the call can go straight on, and who takes it if not. */
#define ALLOCATE_PASSES(size) byte_sampler_passes(&alloc_sampler, size)
#define ALLOCATE_SLOWLY allocate
#define ALLOCATE_INTO_PASSES ALLOCATE_PASSES
#define ALLOCATE_INTO_SLOWLY allocate_into
#define RESIZE_PASSES(size) (!live_blocks_may_hold(a) && ALLOCATE_PASSES(size))
#define RESIZE_SLOWLY resize
#define RELEASE_PASSES(size) (!live_blocks_may_hold(a))
#define RELEASE_SLOWLY release

#define DEFINE_HOOK(name, kind, size)                                                              \
	static void *hook_##name(word a, word b, word c)                                           \
	{                                                                                          \
		function *next = bindings[AT_##name].original;                                     \
		return kind##_PASSES(size) ? next(a, b, c) : kind##_SLOWLY(a, b, c, size, next);   \
	}
FUNCTIONS(DEFINE_HOOK)

static bool defines(const struct link_map *map, const char *name)
{
	return elf_symbol(map->l_ld, map->l_addr, name);
}

/*
 * Only an allocator's own functions are hooked: the C++ library's operators end in malloc and free.
 * Likewise one function of an allocator may call another. libc's calls are requests like any other.
 */
static void choose(struct binding *binding, const char *name, void *hook)
{
	*binding = (struct binding){.name = name, .hook = hook};
	if (!binding_find(binding))
		return;
	bool is_libcs = defines(binding->definer, libc()->marker);
	bool is_wrapper =
		is_libcs && event_list_find(libc()->malloc_wrappers, name, strlen(name)) >= 0;
	binding->is_chosen = !is_wrapper && defines(binding->definer, "malloc");
	binding->hides_own_calls = !is_libcs;
	if (is_wrapper || (!binding->is_chosen && text_after(name, "_Zn")))
		alloc_add_wrapper((uint64_t)binding->original, binding->symbol->st_size);
}

void allocator_hooks_install(void)
{
	LARGE static char note[160];
	if (!alloc_is_wanted())
		return;
	python_uses_malloc = text_after(environment_get("PYTHONMALLOC") ?: "", "malloc");
#define CHOOSE(name, kind, size) choose(&bindings[AT_##name], #name, hook_##name);
	FUNCTIONS(CHOOSE)
	if (bindings[AT_malloc].definer == program_map()) {
		alloc_set_unavailable(
			"malloc is linked into the executable, where its calls cannot be "
			"intercepted; link the allocator as a shared library");
		return;
	}
	long error = rebind(bindings, FUNCTION_COUNT);
	if (!error)
		return;
	FORMAT(note,
	       "malloc cannot be hooked, because mprotect failed with error %d; a policy such as "
	       "MemoryDenyWriteExecute may forbid it",
	       (int)-error);
	alloc_set_unavailable(note);
}
