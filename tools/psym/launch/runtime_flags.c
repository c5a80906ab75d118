#include "psym/launch/runtime_flags.h"

#include <string.h>

#include "base/memory.h"
#include "psym/launch/child.h"
#include "psym/launch/preload.h"

/* The first lets a JVM older than 17 pass over the flags that it lacks. */
static char *const java_flags[] = {
	"-XX:+IgnoreUnrecognizedVMOptions",
	"-XX:+UnlockDiagnosticVMOptions",
	"-XX:+DumpPerfMapAtExit",
	"-XX:+PreserveFramePointer",
	/* The map is written at exit, so the addresses of old code must not be reused. */
	"-XX:SweeperThreshold=100",
};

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

char **add_runtime_flags(const struct program *program, char *const *argv)
{
	/* On the command line they would reach execArgv, where worker threads reject them. */
	add_node_flag(program, "--perf-basic-prof");
	if (!mentions(argv, "NODE_OPTIONS", "--jitless"))
		add_node_flag(program, "--interpreted-frames-native-stack");

	size_t count = 0;
	while (argv[count])
		count++;
	char **command = xcalloc(count + COUNT_OF(java_flags) + 1, sizeof *command),
	     **end = command;
	*end++ = argv[0];
	/* A JVM announces JAVA_TOOL_OPTIONS on stderr, so the command line is used if it can be. */
	bool runs_java = !program->script && program_is(program, "java");
	for (size_t i = 0; i < COUNT_OF(java_flags); i++)
		if (runs_java)
			*end++ = java_flags[i];
		else
			prepend_to_variable("JAVA_TOOL_OPTIONS",
					    java_flags[COUNT_OF(java_flags) - 1 - i], ' ');
	memcpy(end, argv + 1, count * sizeof *argv);
	return command;
}
