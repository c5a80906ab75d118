/* The environment without libc: the host may have its own getenv, or an allocator not yet ready. */
#pragma once
#include <stddef.h>

#define RUN_IS_OFF "off"

const char *environment_get(const char *name);

size_t environment_count(char *const variables[]);

/* Sets each "NAME=value" of a list that ends in NULL. The strings must stay in place. */
void environment_change(char *const changes[]);

/* Fills copy, which has two entries more than variables, so that the recorder will not start. */
char **environment_switched_off(char *const variables[], char *copy[]);
