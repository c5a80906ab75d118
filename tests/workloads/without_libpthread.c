/* For glibc before 2.34: it is not linked against libpthread, and loads that if it is asked to. */
#include "scenario.h"
#include <dlfcn.h>

#pragma weak pthread_cancel
#pragma weak pthread_once

static void once(void)
{
	work(200);
}

/* Many libraries take the one function as proof of the other. */
static void looks_for_threads(void)
{
	static pthread_once_t control = PTHREAD_ONCE_INIT;
	if (pthread_cancel)
		pthread_once(&control, once);
	else
		once();
}

FRAME static void *in_late_thread(void *unused)
{
	work(200);
	return unused;
}

static void loads_it_later(void)
{
	pthread_t thread;
	void *library = dlopen("libpthread.so.0", RTLD_NOW | RTLD_GLOBAL);
	__typeof__(pthread_create) *create = dlsym(RTLD_DEFAULT, "pthread_create");
	__typeof__(pthread_join) *join = dlsym(RTLD_DEFAULT, "pthread_join");
	REQUIRE(library && !create(&thread, NULL, in_late_thread, NULL) && !join(thread, NULL));
}

SCENARIOS(SCENARIO(looks_for_threads), SCENARIO(loads_it_later))
