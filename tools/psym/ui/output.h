/* The file named by -o: it appears whole or not at all. One may be open at a time. */
#pragma once
#include <stdio.h>

/*
 * Standard output if path is NULL or "-". A regular file is written under a temporary name, which
 * is removed if psym fails or is interrupted; a device or pipe is written directly. Exits on error.
 */
FILE *output_open(const char *path);

/* Checks that everything was written and gives the file its name. Exits on error. */
void output_close(FILE *out);
