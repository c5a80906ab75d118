/*
 * fopen, for the two files that runtimes open when they are asked for the names of generated code.
 * If Node cannot create its map it aborts, and if it cannot create the log that V8 adds unasked it
 * writes that to standard output. Also for the file in which CPython counts its threads.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/saved_names.h"
#include "base/text.h"
#include "capture/writer/folder.h"
#include "engine/recorder.h"
#include "engine/wall/watcher.h"
#include "environment.h"
#include "hooks/hook.h"
#include "self/libc.h"
#include "self/record.h"

/* Flags after the first operand are most likely the script's, such as --log-level. */
static bool user_wants_v8_log(void)
{
	bool is_for_node = true;
	for (char **argument = libc_arguments() + 1; argument[-1] && *argument; argument++) {
		is_for_node &= **argument == '-';
		bool logs = text_after(*argument, "--log") || !strcmp(*argument, "--trace-ic");
		if (!strcmp(*argument, "--prof") || (is_for_node && logs))
			return true;
	}
	return false;
}

static bool is_unwanted_v8_log(const char *path)
{
	return text_after(path, "isolate-0x") && strstr(path, "-v8.log") &&
	       strstr(environment_get("NODE_OPTIONS") ?: "", "--perf-") && !user_wants_v8_log();
}

static bool is_own_map(const char *path)
{
	const char *rest = text_after(path, "/tmp/perf-");
	return rest && text_number(&rest, 10) == (uint64_t)sys(SYS_getpid) && !strcmp(rest, ".map");
}

static FILE *stream_of(long fd, const char *mode)
{
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
	if (fd >= 0 && !stream)
		sys(SYS_close, fd);
	return stream;
}

/* V8 insists on a regular file, and ignores that it cannot write to this one. */
static FILE *open_sink(void)
{
	return stream_of(sys(SYS_memfd_create, "psamp", MFD_CLOEXEC), "r");
}

/* The place to which the map would have been copied. */
static FILE *open_map_in_recording(void)
{
	char name[sizeof own_log.file.name + sizeof SAVED_MAP_SUFFIX];
	int folder = own_log.file.bytes ? folder_open_symbols(&own_log) : -1;
	if (folder < 0)
		return NULL;
	FORMAT(name, "%s" SAVED_MAP_SUFFIX, own_log.file.name);
	int fd = folder_create_file(folder, name);
	sys(SYS_close, folder);
	return stream_of(fd, "w");
}

static bool is_cpython(const void *code)
{
	struct object object;
	return objects_find((uint64_t)code, true, &object) &&
	       elf_function(object.map->l_ld, object.map->l_addr, "PyOS_AfterFork_Parent");
}

/* os.fork warns if this shows a second thread. The stream's buffer is filled while ours is gone. */
static FILE *read_without_watcher(FILE *stream, const void *caller)
{
	if (stream && is_cpython(caller) && watcher_pause()) {
		NEXT(ungetc)(NEXT(fgetc)(stream), stream);
		watcher_resume();
	}
	return stream;
}

static FILE *open_stream(FILE *(*next)(const char *, const char *), const char *path,
			 const char *mode, const void *caller)
{
	if (path && recorder_is_on && !strcmp(path, "/proc/self/stat"))
		return read_without_watcher(next(path, mode), caller);
	if (!path || *mode != 'w')
		return next(path, mode);
	FILE *stream = is_unwanted_v8_log(path) ? open_sink() : NULL;
	if (stream || (stream = next(path, mode)) || !is_own_map(path))
		return stream;
	return open_map_in_recording() ?: open_sink();
}

HOOK FILE *fopen(const char *path, const char *mode)
{
	return open_stream(NEXT(fopen), path, mode, __builtin_return_address(0));
}

HOOK FILE *fopen64(const char *path, const char *mode)
{
	return open_stream(NEXT(fopen64), path, mode, __builtin_return_address(0));
}
