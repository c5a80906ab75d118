/* Our reading of seccomp filters, held against the kernel's on random filters. */
// build: preload/base/sandbox.c preload/base/arch_*.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arch.h"
#include "base/sandbox.h"

enum { FILTERS = 200, CALLS = 50, STEPS = 24, HEAD = 8, LENGTH = HEAD + STEPS + 3 };

#define STATEMENT(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define PICK(...) ((int[]){__VA_ARGS__}[rand() % (sizeof(int[]){__VA_ARGS__} / sizeof(int))])

static struct sock_filter random_step(int steps_left)
{
	uint32_t k = 1 + rand() % 31,
		 argument = offsetof(struct seccomp_data, args) + rand() % 12 * 4;
	switch (rand() % 6) {
	case 0:
		return STATEMENT(BPF_LD | BPF_W | BPF_ABS, argument);
	case 1:
		return STATEMENT(PICK(BPF_LD | BPF_IMM, BPF_LDX | BPF_IMM, BPF_LD | BPF_LEN,
				      BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA),
				 k);
	case 2:
		return STATEMENT(PICK(BPF_ST, BPF_STX, BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM), k % 2);
	case 3:
		return STATEMENT(BPF_ALU | PICK(BPF_DIV, BPF_LSH, BPF_RSH, BPF_NEG), k);
	case 4:
		return STATEMENT(BPF_ALU |
					 PICK(BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR) |
					 PICK(BPF_K, BPF_X),
				 k);
	default:
		return (struct sock_filter){BPF_JMP | PICK(BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET) |
						    PICK(BPF_K, BPF_X),
					    rand() % steps_left, rand() % steps_left, k};
	}
}

/* It answers getppid with an errno that it computes from the arguments, and allows the rest. */
static void make_filter(struct sock_filter code[LENGTH])
{
	struct sock_filter *at = code;
	*at++ = STATEMENT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
	*at++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1);
	*at++ = STATEMENT(BPF_JMP | BPF_JA, 1);
	*at++ = STATEMENT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	*at++ = STATEMENT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
	*at++ = STATEMENT(BPF_ST, 0);
	*at++ = STATEMENT(BPF_ST, 1);
	*at++ = STATEMENT(BPF_LDX | BPF_IMM, 3);
	for (int left = STEPS; left; left--)
		*at++ = random_step(left);
	*at++ = STATEMENT(BPF_ALU | BPF_AND | BPF_K, 0x7ff);
	*at++ = STATEMENT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO | 0x800);
	*at = STATEMENT(BPF_RET | BPF_A, 0);
}

static int disagreements(void)
{
	struct sock_filter code[LENGTH];
	int count = 0;
	make_filter(code);
	sandbox_add(code, LENGTH);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH, code}))
		return 255;
	for (int i = 0; i < CALLS; i++) {
		long a[6];
		for (int j = 0; j < 6; j++)
			a[j] = (long)(rand() % 40) << 32 | rand() % 40;
		count += sandbox_refusal(SYS_getppid, a) !=
			 -arch_syscall(SYS_getppid, a[0], a[1], a[2], a[3], a[4], a[5]);
		count += sandbox_refusal(SYS_getpid, a) != 0;
	}
	return count;
}

static void random_filters_give_the_kernels_answers(void **state)
{
	(void)state;
	for (int seed = 1; seed <= FILTERS; seed++) {
		int status = -1;
		srand(seed);
		if (!fork())
			_exit(disagreements());
		wait(&status);
		assert_int_equal(status, 0);
	}
}

static void a_withdrawn_filter_no_longer_counts(void **state)
{
	(void)state;
	int handle = sandbox_add(&STATEMENT(BPF_RET | BPF_K, SECCOMP_RET_TRAP), 1);
	assert_int_equal(sandbox_refusal(SYS_getpid, (long[6]){0}), SANDBOX_FATAL);
	sandbox_withdraw(handle);
	assert_int_equal(sandbox_refusal(SYS_getpid, (long[6]){0}), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_filters_give_the_kernels_answers),
		cmocka_unit_test(a_withdrawn_filter_no_longer_counts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
