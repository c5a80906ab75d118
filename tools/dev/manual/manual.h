/* The manual pages and the bash completion, written from psym's own tables. */
#pragma once
#include <stdio.h>

#include "psym/command.h"

/* Ends in NULL. */
extern const struct command *const all_commands[];

void write_command_page(FILE *out, const struct command *command);
void write_overview_page(FILE *out);
void write_recorder_page(FILE *out);
void write_completion(FILE *out);
