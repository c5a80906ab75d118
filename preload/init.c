#include "init.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/sys.h"
#include "base/text.h"
#include "base/time_namespace.h"
#include "config.h"
#include "engine/event_status.h"
#include "engine/host/action.h"
#include "engine/host/inherited_filter.h"
#include "engine/recorder.h"
#include "engine/sample_signal.h"
#include "environment.h"
#include "hooks/allocator.h"
#include "hooks/hook.h"
#include "hooks/libpthread.h"
#include "hooks/musl.h"
#include "self/libc.h"
#include "self/objects.h"
#include "self/process.h"
#include "self/record.h"
#include "warning.h"

/* glibc passes these handlers the exit status too, as it does those of on_exit. */
int __cxa_atexit(void (*function)(void *, int), void *argument, void *object);
IF_PRESENT int __cxa_at_quick_exit(void (*function)(void *, int), void *object);
IF_PRESENT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
				 void *object);

bool init_has_begun;

static void describe_process(void)
{
	process.page_size = getauxval(AT_PAGESZ);
	process.vdso = getauxval(AT_SYSINFO_EHDR);
	own_target.roots.libc_lacks_cfi = libc()->lacks_cfi;
	own_target.roots.loader = libc()->lacks_cfi ? 0 : loader_state()->r_ldbase;
	own_target.roots.entry = getauxval(AT_ENTRY);
	own_target.roots.libc_start = (uint64_t)objects_next_function("__libc_start_main");
	process.main_headers = (const void *)getauxval(AT_PHDR);
	process.main_header_count = getauxval(AT_PHNUM);
	process.executable = (const char *)getauxval(AT_EXECFN) ?: "";
	/* Hashed, because libc takes its stack canary from the same bytes. */
	const uint64_t *random = (const uint64_t *)getauxval(AT_RANDOM);
	process.random = random ? hash_pair(random[0], random[1]) : 0;

	process.first_argument = *libc_arguments();
	for (char **argument = libc_arguments(); *argument; argument++) {
		size_t size = strlen(*argument) + 1,
		       room = sizeof process.command - process.command_size;
		memcpy(process.command + process.command_size, *argument, MIN(size, room));
		process.command_size += MIN(size, room);
	}
	process.command[sizeof process.command - 1] = 0;
}

/* Where huge pages are the default, touching one of our tables would cost 2 MB. */
static void refuse_huge_pages(void)
{
	extern char __bss_start[] __attribute__((visibility("hidden"))),
		_end[] __attribute__((visibility("hidden")));
	uint64_t start = round_up((uint64_t)__bss_start, process.page_size);
	sys(SYS_madvise, start, (uint64_t)_end - start, MADV_NOHUGEPAGE);
}

static void at_exit(void *unused, int status)
{
	(void)unused;
	recorder_before_exit(status);
}

/* Such as Go's -buildmode=pie. Only our own need has loaded libc, so no hook would be called. */
static bool program_needs_no_library(void)
{
	return !elf_dynamic_value(program_map()->l_ld, DT_NEEDED);
}

/* The first library to start is the last to end. */
__attribute__((destructor)) static void after_destructors(void)
{
	if (libc()->ends_with_destructors)
		end_musl_program();
}

/* Registered before the program's start, the handlers run after all of its own. */
static void follow_forks_and_exits(void)
{
	/* Only musl exports the standard names: glibc links them into each object. */
	if (libc()->ends_with_destructors) {
		NEXT(pthread_atfork)(NULL, NULL, recorder_after_fork);
		NEXT(at_quick_exit)(end_musl_program);
		return;
	}
	__register_atfork(NULL, NULL, recorder_after_fork, NULL);
	__cxa_atexit(at_exit, NULL, NULL);
	__cxa_at_quick_exit(at_exit, NULL);
}

/* A program's stand-in for psamp.h would lack the hooks. */
static bool is_recorder(const struct link_map *map)
{
	return map && elf_function(map->l_ld, map->l_addr, "psamp_start") &&
	       elf_function(map->l_ld, map->l_addr, "execve");
}

/*
 * Calls go to the first copy of the library, so that one records, and the others pass calls on. A
 * later copy starts before it, though, and may be of a release that does not give way.
 */
static bool another_copy_records(void)
{
	for (const struct link_map *map = objects_own_map(); (map = map->l_prev);)
		if (is_recorder(map))
			return true;
	return is_recorder(objects_next_definer("psamp_start")) && sample_signal_is_taken();
}

static void start(void)
{
	struct run run;
	config_read_run(&run);
	/* valgrind delivers signals late and with frames of its own making, and the time is its. */
	if (run.is_off || strstr(environment_get("LD_PRELOAD") ?: "", "/vgpreload_core-"))
		return;
	if (another_copy_records())
		return;
	if (!objects_libc()) {
		warn("libpsamp.so came after libc, so nothing is recorded; load it with LD_PRELOAD");
		warning_print();
		return;
	}
	if (program_needs_no_library()) {
		if (!run.id)
			warn("this program uses no libc, so nothing is recorded; start it with `psym record`");
		warning_print();
		return;
	}
	config_read_settings();
	describe_process();
	objects_start();
	inherited_filter_probe();
	own_target.roots.context = arch_context_root(process.inherited_filter);
	refuse_huge_pages();
	time_namespace_find();
	process_begin();
	process.run = run.id ?: hash_mix(process.random, 0);
	process.run_start_ns =
		run.start_ns && run.start_ns < process.start_ns ? run.start_ns : process.start_ns;

	/* These may allocate, which is not the program's doing. */
	libpthread_load();
	follow_forks_and_exits();
	allocator_hooks_install();
	long error = config_resolve_folder();
	if (!error)
		error = recorder_start(run.start_ns ? 0 : LOG_FLAG_RUN_ROOT,
				       (uint64_t)(libc_arguments() - 1));
	if (error)
		warn_of_failure(-error);
	else if (process.settings.engine == ENGINE_PERF &&
		 own_log.header.engine == LOG_ENGINE_TIMER)
		warn("perf events are refused here, so the timer takes the samples; run `psym doctor` to see why");
	else if (event_complaint())
		warn("%s", event_complaint());
	/* The run's first image tells all later ones through the environment. */
	if (!run.start_ns)
		warning_print();
	else if (!run.has_warned)
		warning_print_once(run.first_pid == process.pid);
	config_pass_on(&run);
	if (error)
		return;
	host_actions_start();
}

__attribute__((constructor)) void init_once(void)
{
	if (init_has_begun)
		return;
	init_has_begun = true;
	int error = errno;
	start();
	errno = error;
}
