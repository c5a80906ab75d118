#include "symbols/locate/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Loaded on demand: it brings libcurl and some thirty more libraries, which slow every start. */
static debuginfod_client *client;
static __typeof__(debuginfod_find_debuginfo) *finders[2];
static pthread_mutex_t client_lock = PTHREAD_MUTEX_INITIALIZER;

static void load_client(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *library = urls && *urls ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	if (!library)
		return;
	__typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
	finders[DOWNLOAD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
	finders[DOWNLOAD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	if (begin && finders[DOWNLOAD_DEBUG_FILE] && finders[DOWNLOAD_EXECUTABLE])
		client = begin();
}

char *download_by_build_id(enum download_kind kind, struct byte_span build_id)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_client);
	if (!client || !build_id.size)
		return NULL;
	char *path = NULL;
	pthread_mutex_lock(&client_lock);
	int fd = finders[kind](client, build_id.data, (int)build_id.size, &path);
	pthread_mutex_unlock(&client_lock);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}
