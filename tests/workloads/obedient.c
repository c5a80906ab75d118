/*
 * A service that is idle between orders. Each line of its input is `PHASE HOW`, and gets an "ok".
 * It then spends 250 ms in the function of that name: itself, in a thread, a fork or a new image.
 * `confine` makes it nobody, in an empty root.
 */
#include <sys/stat.h>

#include "scenario.h"

enum { PHASE_MS = 250 };

static void *volatile block;

#define PHASE(name)                                                                                \
	FRAME static void *name(void *unused)                                                      \
	{                                                                                          \
		for (int i = 0; i < PHASE_MS; i++) {                                               \
			work(1);                                                                   \
			free(block = malloc(1 << 20));                                             \
		}                                                                                  \
		return unused;                                                                     \
	}

PHASE(before)
PHASE(during)
PHASE(between)
PHASE(again)

static void *(*phase_called(const char *name))(void *)
{
	return !strcmp(name, "before")	  ? before
	       : !strcmp(name, "during")  ? during
	       : !strcmp(name, "between") ? between
					  : again;
}

static void obey(const char *program, const char *phase, const char *how)
{
	if (!strcmp(phase, "confine")) {
		REQUIRE(!mkdir("empty", 0755) && !chroot("empty") && !setuid(65534));
	} else if (!strcmp(how, "itself")) {
		phase_called(phase)(NULL);
	} else if (!strcmp(how, "thread")) {
		in_thread(phase_called(phase), NULL);
	} else {
		pid_t child = fork();
		if (!child && !strcmp(how, "exec"))
			execl(program, program, phase, NULL);
		if (!child)
			_exit(phase_called(phase)(NULL) != NULL);
		await_success(child);
	}
}

int main(int argc, char **argv)
{
	char phase[16], how[16];
	if (argc > 1)
		return phase_called(argv[1])(NULL) != NULL;
	while (scanf("%15s %15s", phase, how) == 2) {
		obey(argv[0], phase, how);
		report_ok();
	}
	return 0;
}
