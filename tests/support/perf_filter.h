/* A seccomp filter that gives perf_event_open one action, and allows every other call. */
#pragma once
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#define PERF_FILTER(action)                                                                        \
	{                                                                                          \
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),             \
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),            \
			BPF_STMT(BPF_RET | BPF_K, action),                                         \
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)                               \
	}
