/* Stacks that an AArch64 unwinder finds hard. Elsewhere only the portable ones are built. */
#include "scenario.h"
#include <sys/mman.h>
#include <sys/prctl.h>

enum { MS = 200 };

static volatile sig_atomic_t is_in_leaf;

/* It calls nothing, so its return address never leaves the link register. */
FRAME static void leaf(void)
{
	count_to(1000000);
}

FRAME static void calls_leaf(void)
{
	double until = milliseconds(CLOCK_THREAD_CPUTIME_ID) + MS;
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < until)
		leaf();
}

FRAME static void with_locals(void (*callee)(void))
{
	volatile long locals[43];
	locals[0] = 1;
	callee();
	REQUIRE(locals[0]);
}

FRAME static void leaves(void)
{
	with_locals(calls_leaf);
}

FRAME static void handler(int number)
{
	if (number != SIGALRM || !is_in_leaf)
		return;
	work(MS);
	is_in_leaf = false;
}

FRAME static void interrupted_leaf(void)
{
	for (is_in_leaf = true; is_in_leaf;) {
	}
}

FRAME static void in_handler(void)
{
	signal(SIGALRM, handler);
	ualarm(5000, 5000);
	interrupted_leaf();
	ualarm(0, 0);
}

FRAME static void *thread_body(void *unused)
{
	leaves();
	return unused;
}

FRAME static void in_threads(void)
{
	in_thread(thread_body, NULL);
	in_thread(thread_body, NULL);
}

FRAME static void in_child(void)
{
	pid_t child = fork();
	if (!child) {
		leaves();
		_exit(0);
	}
	await_success(child);
}

FRAME static void system_calls(void)
{
	static char buffer[1 << 20];
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 2 * MS)
		REQUIRE(syscall(SYS_getrandom, buffer, sizeof buffer, 0) > 0);
}

FRAME static void in_library(void)
{
	static char zeros[1 << 20];
	void *volatile place = zeros;
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 2 * MS)
		REQUIRE(!memchr(place, 1, sizeof zeros));
}

FRAME static void allocates(void)
{
	for (int i = 0; i < 100; i++)
		REQUIRE(strndup("123456789", 9));
}

#ifdef __aarch64__
void odd_cfi(void (*callee)(void));
void return_in_x19(void (*callee)(void));
__asm__(".text\n.type odd_cfi, %function\nodd_cfi: .cfi_startproc\nhint 34\n"
	"stp x29, x30, [sp, -16]!\n.cfi_def_cfa 46, 16\nblr x0\nldp x29, x30, [sp], 16\nret\n"
	".cfi_endproc\n.size odd_cfi, . - odd_cfi\n"
	".type return_in_x19, %function\nreturn_in_x19: .cfi_startproc\nhint 34\n"
	"str x19, [sp, -16]!\n.cfi_def_cfa_offset 16\n"
	"mov x19, x30\n.cfi_register x30, x19\nbl saves_at_45\nmov x30, x19\nldr x19, [sp], 16\n"
	"ret\n.cfi_endproc\n.size return_in_x19, . - return_in_x19\n"
	/* Its CFI has 45 both as the opcode for signing and as an operand. */
	".type saves_at_45, %function\nsaves_at_45: .cfi_startproc\nhint 25\n.cfi_escape 45\n"
	"sub sp, sp, 368\n.cfi_def_cfa_offset 368\nstr x30, [sp, 8]\n.cfi_offset x30, -8 * 45\n"
	"blr x0\nldr x30, [sp, 8]\nadd sp, sp, 368\nhint 29\nret\n.cfi_endproc\n"
	".size saves_at_45, . - saves_at_45");

FRAME static void unusable_cfi(void)
{
	odd_cfi(calls_leaf);
}

FRAME static void moved_return(void)
{
	return_in_x19(calls_leaf);
}

FRAME static void generated_code(void)
{
	/* stp x29, x30, [sp, -64]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 64; ret */
	static const unsigned words[] = {0xa9bc7bfd, 0x910003fd, 0xd63f0000, 0xa8c47bfd,
					 0xd65f03c0};
	char *code = mmap(NULL, sizeof words, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(code != MAP_FAILED);
	memcpy(code, words, sizeof words);
	__builtin___clear_cache(code, code + sizeof words);
	((void (*)(void (*)(void)))code)(calls_leaf);
}

/* Succeeds only where the processor signs return addresses. */
FRAME static void signs_addresses(void)
{
	unsigned long changed = 0;
	for (unsigned long modifier = 0; modifier < 8; modifier++) {
		register unsigned long x17 __asm__("x17") = 4096, x16 __asm__("x16") = modifier;
		__asm__("hint 8" : "+r"(x17) : "r"(x16));
		changed |= x17 ^ 4096;
	}
	REQUIRE(changed);
}

enum { VECTOR_BYTES = 256 };
static char altstack[64 << 10];

/* sigreturn refuses a frame whose extra records do not start right after the context's last. */
FRAME static void checks_frame(int number, siginfo_t *info, void *context)
{
	char *at = (char *)((ucontext_t *)context)->uc_mcontext.__reserved;
	struct extra_context *extra;
	for (; (extra = (void *)at)->head.magic != EXTRA_MAGIC; at += extra->head.size)
		REQUIRE(extra->head.magic);
	/* A terminator lies between: 16 bytes on Linux, 8 in qemu 7. */
	size_t gap = extra->datap - (size_t)(extra + 1);
	REQUIRE((gap == 16 || gap == 8) && extra->size > 32 * VECTOR_BYTES);
	REQUIRE(at > altstack && at + extra->size < altstack + sizeof altstack);
	REQUIRE(info->si_signo == number);
	handler(number);
}

/* The longest vectors make a signal frame of some 10 KB. */
FRAME static void long_vectors(void)
{
	char after[VECTOR_BYTES];
	struct sigaction action = {.sa_sigaction = checks_frame,
				   .sa_flags = SA_SIGINFO | SA_ONSTACK};
	REQUIRE(prctl(PR_SVE_SET_VL, VECTOR_BYTES) == VECTOR_BYTES);
	REQUIRE(!sigaltstack(&(stack_t){.ss_sp = altstack, .ss_size = sizeof altstack}, NULL));
	REQUIRE(!sigaction(SIGALRM, &action, NULL));
	ualarm(5000, 5000);
	__asm__ volatile(".arch_extension sve\nindex z7.b, 0, 1\n"
			 "mov w9, 1\nstr w9, [%0]\n1: ldr w9, [%0]\ncbnz w9, 1b\n"
			 "str z7, [%1]" ::"r"(&is_in_leaf),
			 "r"(after)
			 : "x9", "v7", "memory");
	signal(SIGALRM, SIG_IGN);
	for (int i = 0; i < VECTOR_BYTES; i++)
		REQUIRE(after[i] == i);
}
#define OWN_SCENARIOS                                                                              \
	SCENARIO(unusable_cfi), SCENARIO(moved_return), SCENARIO(generated_code),                  \
		SCENARIO(signs_addresses), SCENARIO(long_vectors),
#else
#define OWN_SCENARIOS
#endif

SCENARIOS(SCENARIO(leaves), SCENARIO(in_handler), SCENARIO(in_threads), SCENARIO(in_child),
	  SCENARIO(system_calls), SCENARIO(in_library), SCENARIO(allocates), OWN_SCENARIOS)
