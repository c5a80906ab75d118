#include "self/libunwind_copy.h"

#include <string.h>

#include "base/arch.h"
#include "base/sys.h"
#include "base/text.h"
#include "self/loader.h"
#include "self/objects.h"
#include "self/private_fds.h"
#include "self/process.h"

#define QUOTED(text) #text
#define SYMBOL(macro) QUOTED(macro)

#define REFUSED_IMPORTS "pipe,pipe2,close,read,write,open,mincore,msync,syscall"
#define IDLE_IMPORTS                                                                               \
	"free,getenv,sigfillset,sigprocmask,pthread_sigmask,pthread_mutex_init,"                   \
	"pthread_mutex_lock,pthread_mutex_unlock"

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
	return process.page_size;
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

static long load_first_found(void *object)
{
	LARGE static char path[PATH_MAX];
	const char *own = objects_own_map()->l_name;
	FORMAT(path, "%s/%.*s%s", *own == '/' ? "" : process.first_cwd, (int)(path_base(own) - own),
	       own, arch.libunwind);
	if (loader_load(path, bind_import, object))
		return 0;
	const char *folders[][2] = {{"/usr/lib/", arch.multiarch},
				    {"/lib/", arch.multiarch},
				    {"/usr/lib64", ""},
				    {"/usr/lib", ""},
				    {"/usr/local/lib", ""}};
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		FORMAT(path, "%s%s/%s", folders[i][0], folders[i][1], arch.libunwind);
		if (loader_load(path, bind_import, object))
			return 0;
	}
	/* The host's table may have been full, which a second try in a helper gets around. */
	return -EMFILE;
}

struct set_up {
	struct private_object object;
	struct libunwind *library;
	unw_accessors_t *accessors;
};

static void *function_in(const struct set_up *set_up, const char *name)
{
	void *function = elf_function(set_up->object.dynamic, set_up->object.bias, name);
	if (!function)
		give_up();
	return function;
}

static void initialise(void *argument)
{
	struct set_up *set_up = argument;
	struct libunwind *library = set_up->library;
	library->init_remote = function_in(set_up, SYMBOL(unw_init_remote));
	library->step = function_in(set_up, SYMBOL(unw_step));
	library->get_reg = function_in(set_up, SYMBOL(unw_get_reg));
	library->is_signal_frame = function_in(set_up, SYMBOL(unw_is_signal_frame));
	library->search_table = function_in(set_up, SYMBOL(UNW_OBJ(dwarf_search_unwind_table)));
	__typeof__(unw_create_addr_space) *create =
		function_in(set_up, SYMBOL(unw_create_addr_space));
	__typeof__(unw_set_caching_policy) *set_policy =
		function_in(set_up, SYMBOL(unw_set_caching_policy));
	if (!(library->space = create(set_up->accessors, 0)))
		give_up();
	set_policy(library->space, UNW_CACHE_NONE);
}

long libunwind_load(struct libunwind *library, unw_accessors_t *accessors)
{
	struct set_up set_up = {.library = library, .accessors = accessors};
	return with_private_fds(load_first_found, &set_up.object)
		       ?: libunwind_guarded(initialise, &set_up) ? 0
								 : -ENOEXEC;
}
