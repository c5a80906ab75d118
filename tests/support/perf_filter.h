/* A seccomp filter that gives one system call an action, and allows every other call. */
#pragma once
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#define PERF_FILTER(action) CALL_FILTER(SYS_perf_event_open, action)

#define CALL_FILTER(call, action)                                                                  \
	{                                                                                          \
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),             \
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                           \
			BPF_STMT(BPF_RET | BPF_K, action),                                         \
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)                               \
	}
