#include "base/libunwind_copy.h"

#include <limits.h>
#include <string.h>

#include "abi/settings.h"
#include "base/arch.h"
#include "base/elf_image.h"
#include "base/loader.h"
#include "base/lock.h"
#include "base/sys.h"
#include "base/text.h"

#define QUOTED(text) #text
#define SYMBOL(macro) QUOTED(macro)

#define REFUSED_IMPORTS "pipe,pipe2,close,read,write,open,mincore,msync,syscall"
#define IDLE_IMPORTS                                                                               \
	"free,getenv,sigfillset,sigprocmask,pthread_sigmask,pthread_mutex_init,"                   \
	"pthread_mutex_lock,pthread_mutex_unlock"

static struct lock lock;
static _Atomic enum { UNTRIED, LOADED, MISSING } state;
static struct libunwind library;
static struct private_object object;
static void *escape[5];

static void give_up(void)
{
	__builtin_longjmp(escape, 1);
}

__attribute__((noinline)) bool libunwind_guarded(void (*job)(void *), void *argument)
{
	if (__builtin_setjmp(escape))
		return false;
	job(argument);
	return true;
}

static long refuse(void)
{
	return -1;
}

static long do_nothing(void)
{
	return 0;
}

static int *errno_location(void)
{
	static int error;
	return &error;
}

static long page_size(void)
{
	return object.page_size;
}

static void *allocate_array(size_t count, size_t size)
{
	return map_memory(count * size);
}

static void *map_anonymous(void *unused, size_t size)
{
	(void)unused;
	return map_memory(size) ?: (void *)-1;
}

static void *bind_import(const char *name, bool is_weak)
{
	static const struct {
		const char *names;
		void *function;
	} imports[] = {
		{REFUSED_IMPORTS, refuse},
		{IDLE_IMPORTS, do_nothing},
		{"__errno_location", errno_location},
		{"getpagesize,sysconf", page_size},
		{"malloc", map_memory},
		{"calloc", allocate_array},
		{"mmap,mmap64", map_anonymous},
		{"memcpy,memmove,__memcpy_chk,__memmove_chk", memmove},
		{"memset,__memset_chk", memset},
	};
	for (size_t i = 0; i < COUNT_OF(imports); i++)
		if (event_list_find(imports[i].names, name, strlen(name)) >= 0)
			return imports[i].function;
	return is_weak ? NULL : give_up;
}

static long load_first_found(void *argument)
{
	const struct libunwind_source *source = argument;
	const char *own = source->neighbour;
	char path[PATH_MAX];
	FORMAT(path, "%s/%.*s%s", *own == '/' ? "" : source->cwd, (int)(path_base(own) - own), own,
	       arch.libunwind);
	if (loader_load(path, bind_import, &object))
		return 0;
	const char *folders[][2] = {{"/usr/lib/", arch.multiarch},
				    {"/lib/", arch.multiarch},
				    {"/usr/lib64", ""},
				    {"/usr/lib", ""},
				    {"/usr/local/lib", ""}};
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		FORMAT(path, "%s%s/%s", folders[i][0], folders[i][1], arch.libunwind);
		if (loader_load(path, bind_import, &object))
			return 0;
	}
	/* The host's table may have been full, which a second try in a helper gets around. */
	return -EMFILE;
}

static void *function_named(const char *name)
{
	void *function = elf_function(object.dynamic, object.bias, name);
	if (!function)
		give_up();
	return function;
}

static void initialise(void *argument)
{
	const struct libunwind_source *source = argument;
	/* Later versions copy more accessors than our header knows of. */
	unw_accessors_t accessors[2] = {*source->accessors};
	library.init_remote = function_named(SYMBOL(unw_init_remote));
	library.step = function_named(SYMBOL(unw_step));
	library.get_reg = function_named(SYMBOL(unw_get_reg));
	library.search_table = function_named(SYMBOL(UNW_OBJ(dwarf_search_unwind_table)));
	__typeof__(unw_create_addr_space) *create = function_named(SYMBOL(unw_create_addr_space));
	__typeof__(unw_set_caching_policy) *set_policy =
		function_named(SYMBOL(unw_set_caching_policy));
	library.scratch = library.scratch ?: map_memory(LIBUNWIND_SCRATCH_BYTES);
	if (!library.scratch || !(library.space = create(accessors, 0)))
		give_up();
	set_policy(library.space, UNW_CACHE_NONE);
}

const struct libunwind *libunwind_lock(const struct libunwind_source *source)
{
	if (state == MISSING || !lock_wait(&lock))
		return NULL;
	if (state == UNTRIED) {
		object.page_size = source->page_size;
		long error = source->with_fds(load_first_found, (void *)source);
		/* A process at its limit of threads may have room for our helper later. */
		if (error != -EAGAIN)
			state = !error && libunwind_guarded(initialise, (void *)source) ? LOADED
											: MISSING;
	}
	if (state == LOADED)
		return &library;
	lock_release(&lock);
	return NULL;
}

void libunwind_unlock(void)
{
	lock_release(&lock);
}

bool libunwind_is_missing(void)
{
	return state == MISSING;
}

void libunwind_after_fork(void)
{
	/* The library's own state may be half changed: take a fresh copy. */
	if (lock_reset(&lock))
		state = UNTRIED;
}
