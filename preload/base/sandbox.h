/* What seccomp would do about a system call of ours, worked out before we make it. */
#pragma once
#include <linux/filter.h>
#include <stdbool.h>

enum { SANDBOX_FATAL = -1 };

/* False until a filter or a forbidden call is known. */
extern bool sandbox_is_active;

/* 0 if the call is allowed; else the errno that it would get, or SANDBOX_FATAL. */
int sandbox_refusal(long number, const long arguments[6]);

/*
 * Heeds a filter of the host's from now on, in all threads. NULL stands for one that allows
 * nothing. Returns a handle for sandbox_withdraw, in case the kernel rejects it.
 */
int sandbox_add(const struct sock_filter *code, unsigned length);
void sandbox_withdraw(int handle);

/* Notes that an inherited filter, which cannot be read, kills for this call. */
void sandbox_forbid(long number);
