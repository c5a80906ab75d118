#include "symbols/locate/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"

/* Loaded on demand: it brings libcurl and some thirty more libraries, which slow every start. */
static debuginfod_client *client;
static __typeof__(debuginfod_find_debuginfo) *finders[2];
static __typeof__(debuginfod_get_url) *chosen_url;

static pthread_mutex_t client_lock = PTHREAD_MUTEX_INITIALIZER;
static progress_function *report_progress;
static const char *current_name;
static atomic_bool timed_out;

/*
 * libdebuginfod would wait 90 s, three times over, and has no call to change that. Cancelling from
 * on_progress is no way out: version 0.188 then caches the file as missing.
 */
void downloads_prepare(progress_function *progress)
{
	report_progress = progress;
	setenv("DEBUGINFOD_TIMEOUT", "30", false);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
}

static int on_progress(debuginfod_client *caller, long done, long total)
{
	bool has_answer = chosen_url(caller) && total;
	AUTO_FREE char *stage = xformat(
		"%s %s", has_answer ? "downloading" : "asking debuginfod for", current_name);
	report_progress(stage, (uint64_t)done, has_answer && total > 0 ? (uint64_t)total : 0);
	return 0;
}

static void load_client(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *library = urls && *urls ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	if (!library)
		return;
	__typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
	__typeof__(debuginfod_set_progressfn) *watch = dlsym(library, "debuginfod_set_progressfn");
	finders[DOWNLOAD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
	finders[DOWNLOAD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	/* The newest of these, from elfutils 0.179. */
	chosen_url = dlsym(library, "debuginfod_get_url");
	client = chosen_url ? begin() : NULL;
	if (client && report_progress)
		watch(client, on_progress);
}

char *download_by_build_id(enum download_kind kind, struct byte_span build_id, const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_client);
	if (!client || !build_id.size)
		return NULL;
	char *path = NULL;
	pthread_mutex_lock(&client_lock);
	current_name = name;
	int fd = timed_out ? -ETIME
			   : finders[kind](client, build_id.data, (int)build_id.size, &path);
	timed_out = fd == -ETIME;
	pthread_mutex_unlock(&client_lock);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

bool downloads_timed_out(void)
{
	return timed_out;
}
