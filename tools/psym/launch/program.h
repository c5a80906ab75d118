/* What a command would execute, and whether a preloaded library gets into it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum program_linking {
	PROGRAM_UNREADABLE, /* or no ELF file */
	PROGRAM_STATIC,
	PROGRAM_NO_LIBC, /* it has a loader and nothing else, as from go build -buildmode=pie */
	PROGRAM_DYNAMIC,
};

struct program {
	char *script; /* the command's own file if it starts with #!, else NULL */
	char *path;   /* the file that the kernel loads in the end */
	enum program_linking linking;
	uint16_t machine; /* EM_* */
	bool is_64_bit;
	const char *privilege; /* how starting it would raise this user's rights; NULL if not */
};

/* The file that execvp would run for name, to be freed; NULL if there is none. */
char *find_on_path(const char *name);

/* Follows PATH, #! lines and `#!/usr/bin/env NAME`. Fails only if there is no such command. */
struct error *program_inspect(const char *command, struct program *program);

/* Why the recorder at `library` will not load into it, with the remedy; NULL if it will. */
struct error *program_obstacle(const struct program *program, const char *library);

/* Whether it is recorded from outside where perf events allow that. */
bool program_needs_outside(const struct program *program);

/* Whether the loaded file is called name, before or after following symbolic links. */
bool program_is(const struct program *program, const char *name);

void program_free(struct program *program);
