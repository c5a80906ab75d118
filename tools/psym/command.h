/* What each cmd_*.c defines. To add a command, define NAME_command and list it in commands.def. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "profile/profile.h"

#define DEFAULT_RECORDING "psamp.data"

/* What flag.target points to. It keeps its value if the flag is not given. */
enum flag_type {
	FLAG_SWITCH,   /* bool */
	FLAG_STRING,   /* const char * */
	FLAG_LIST,     /* const char *const *, ending in NULL: the flag may be repeated */
	FLAG_UINT,     /* uint64_t */
	FLAG_DOUBLE,   /* double: a percentage */
	FLAG_DURATION, /* uint64_t nanoseconds; abi/quantity.h has the spellings */
};

struct flag {
	const char *name;
	char letter; /* 0 if none */
	enum flag_type type;
	void *target;
	const char *argument; /* such as "FILE"; NULL for a switch */
	const char *help;
};

enum command_traits {
	TAKES_FILTERS = 1 << 0,	 /* --event, --run, --pid, --focus, --from and their kin */
	TAKES_SYMBOLS = 1 << 1,	 /* --symfs, --debug-dir, --names-only */
	TAKES_RUNS = 1 << 2,	 /* of the filters, only --run and --all-runs */
	RUNS_PROGRAM = 1 << 3,	 /* flags end at the first operand; SIGPIPE is left alone */
	WRITES_COMMAND = 1 << 4, /* --arguments */
	READS_PROFILE = TAKES_FILTERS | TAKES_SYMBOLS,
};

struct arguments {
	char **operands; /* ends in NULL */
	size_t operand_count;
	struct profile_options options; /* from the shared flags, with the progress line set */
};

struct command {
	const char *name;
	const char *operands;	  /* for the usage line: "FUNCTION [DIR...]" */
	const char *summary;	  /* one line, in lower case */
	const char *details;	  /* lines ending in \n; may be NULL */
	const char *examples;	  /* likewise */
	const struct flag *flags; /* ends in {0}; may be NULL */
	unsigned traits;
	int (*run)(const struct arguments *arguments); /* returns the exit status */
};

#define COMMAND(name) extern const struct command name##_command;
#include "psym/commands.def"
#undef COMMAND
