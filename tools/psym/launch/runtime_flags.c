#include "psym/launch/runtime_flags.h"

#include <string.h>

#include "base/memory.h"
#include "psym/launch/child.h"
#include "psym/launch/preload.h"

static bool mentions(char *const *argv, const char *variable, const char *flag)
{
	const char *value = getenv(variable);
	for (; *argv; argv++)
		if (strstr(*argv, flag))
			return true;
	return value && strstr(value, flag);
}

/* Node refuses to start with a flag in NODE_OPTIONS that it does not know, so it is asked first. */
static void add_node_flag(const struct program *program, const char *flag)
{
	if (program_is(program, "node") || program_is(program, "nodejs")) {
		AUTO_FREE char *assignment = xformat("NODE_OPTIONS=%s", flag);
		if (!child_succeeds((char *[]){program->path, "--version", NULL}, assignment))
			return;
	}
	prepend_to_variable("NODE_OPTIONS", flag, ' ');
}

void add_runtime_flags(const struct program *program, char *const *argv)
{
	/* On the command line they would reach execArgv, where worker threads reject them. */
	add_node_flag(program, "--perf-basic-prof");
	if (!mentions(argv, "NODE_OPTIONS", "--jitless"))
		add_node_flag(program, "--interpreted-frames-native-stack");
}
