/* The list of commands, and what --help prints. */
#pragma once
#include <stdio.h>

#include "psym/command.h"

/* Exits with near matches if there is no such command. */
const struct command *find_command(const char *name);

void print_overview(FILE *out);
void print_command_help(const struct command *command);
