/* Whether the process of another log has ended. A killed one could not say so in its header. */
#pragma once
#include <stdbool.h>

#include "abi/log_format.h"

/* fd is that log. own_namespace is the pid namespace of the caller. In doubt, it runs on. */
bool log_has_ended(int fd, const struct log_header *header, uint64_t own_namespace);

/* The inode of the pid namespace of a process, from its folder in /proc; 0 if unknown. */
uint64_t pid_namespace_of(const char *proc);
