/* The names of Linux's system calls. */
#pragma once
#include <stdint.h>

/* machine is log_header.machine. Returns NULL for a number or a machine that is not known. */
const char *syscall_name(uint16_t machine, uint64_t number);
