/* Takes the settings from the environment, and leaves there what descendants need. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* RUN_VARIABLE holds "off", "ID:new", or "ID:START:PID" with ":warned" after a warning. */
struct run {
	uint64_t id;	   /* 0 if there is none yet */
	uint64_t start_ns; /* 0 if this is the run's first image */
	int first_pid;
	bool has_warned;
	bool is_off;
};

void config_read_run(struct run *run);

/* A bad value gives a warning and the default. */
void config_read_settings(void);

/* Makes the folder absolute. Returns 0 or -errno. */
long config_resolve_folder(void);

/* Lets descendants find the run, the folder and the library wherever they start. */
void config_pass_on(const struct run *run);
