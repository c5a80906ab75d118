/* Assembly and generated code that have neither CFI nor a frame pointer. */
#include "scenario.h"
#include <stdint.h>
#include <sys/mman.h>

#ifdef __x86_64__
#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name            \
		", . - " #name)

#define SPIN "mov $300000, %ebp\n 1: dec %rbp\n jnz 1b\n"

typedef void routine(void);
typedef void fiber_maker(routine *body, void *stack_top);

routine fixed_frame, aligned_frame, by_switch;
void calls_back(void (*callee)(double), double ms), never_returns(routine *callee);
fiber_maker plant_and_jump, call_and_trap;

FUNCTION(fixed_frame,
	 "push %rbx; push %rbp; sub $808, %rsp\n" SPIN "add $808, %rsp; pop %rbp; pop %rbx; ret");

/* As in OpenBLAS. */
FUNCTION(aligned_frame, "sub $96, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp); mov %rsp, %rbx\n"
			"sub $1000, %rsp; and $-4096, %rsp\n" SPIN
			"mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $96, %rsp; ret");

/* As in GMP. */
FUNCTION(by_switch, "push %rbp; push %rbx\n" SPIN
		    "lea 2f(%rip), %rax; add %rbp, %rax; jmp *%rax\n 2: pop %rbx; pop %rbp; ret");

FUNCTION(calls_back, "push %rbp; sub $800, %rsp; mov %rdi, %rbp; call *%rbp\n"
		     "add $800, %rsp; pop %rbp; ret");

FUNCTION(never_returns, "push %rbx; sub $800, %rsp; mov %rdi, %rbp\n 1: call *%rbp; jmp 1b");

/* As in Boost.Context. */
FUNCTION(plant_and_jump, "mov %rsi, %rsp; lea fiber_end(%rip), %rax; push %rax; jmp *%rdi");
FUNCTION(fiber_end, "xor %edi, %edi; call _exit@plt; hlt");

FUNCTION(call_and_trap, "mov %rsi, %rsp; call *%rdi; ud2");

/* These are copied. The second leaves through a register, as LuaJIT's traces do. */
extern const char returning_code[], jumping_code[];
FUNCTION(returning_code, "push %rbp; sub $800, %rsp\n" SPIN "add $800, %rsp; pop %rbp; ret");
FUNCTION(jumping_code, "push %rbp; sub $800, %rsp\n" SPIN
		       "lea 2f(%rip), %rax; jmp *%rax\n 2: add $800, %rsp; pop %rbp; ret");

extern const char frameless_code[];
FUNCTION(frameless_code, "mov $300000, %ecx\n 1: dec %rcx\n jnz 1b\n ret");

static void nothing(void)
{
}

static routine *volatile innermost = nothing;

/* Leaves frames, and a call through a pointer, in what will be the next function's frame. */
// NOLINTNEXTLINE(misc-no-recursion)
FRAME static void decoy(int depth)
{
	depth ? decoy(depth - 1) : innermost();
}

#define REPEAT(ms, statement)                                                                      \
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (ms);                            \
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;) {                                       \
		decoy(20);                                                                         \
		statement;                                                                         \
	}

FRAME static void assembly(void)
{
	REPEAT(150, fixed_frame());
	REPEAT(150, aligned_frame());
	REPEAT(150, by_switch());
	REPEAT(150, calls_back(work, 0.1));
}

FRAME static void work_and_exit(void)
{
	work(150);
	report_ok();
	exit(0);
}

FRAME static void endless(void)
{
	decoy(20);
	never_returns(work_and_exit);
}

static void *fresh_memory(int protection)
{
	void *memory = mmap(NULL, 64 << 10, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	return memory;
}

static routine *generate(const char *code)
{
	return (routine *)memcpy(fresh_memory(PROT_READ | PROT_WRITE | PROT_EXEC), code, 64);
}

FRAME static void calls_generated(routine *code)
{
	REPEAT(150, code());
}

/* The fp is this function's throughout, and would lead straight to its caller. */
FRAME static void calls_with_fp(routine *code)
{
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	REPEAT(150, code());
}

FRAME static void stale_callee(void)
{
	decoy(10);
}

/* One call leads first to native code and then to generated code, which covers its frames. */
FRAME static void dispatch(routine *code)
{
	routine *volatile handlers[] = {stale_callee, code};
	REPEAT(150, for (volatile int i = 0; i < 2; i++) handlers[i]());
}

static routine *volatile generated;

FRAME static void run_generated(const char *code, void (*caller)(routine *))
{
	caller(generate(code));
}

FRAME static void generated_returns(void)
{
	run_generated(returning_code, calls_generated);
}

FRAME static void generated_keeps_fp(void)
{
	run_generated(frameless_code, calls_with_fp);
}

FRAME static void *reaches_by_name(void *unused)
{
	calls_generated(generated);
	dispatch(generated);
	return unused;
}

static void generated_jumps(void)
{
	generated = generate(jumping_code);
	in_thread(reaches_by_name, NULL);
}

static void planted_fiber(void)
{
	plant_and_jump(work_and_exit, (char *)fresh_memory(PROT_READ | PROT_WRITE) + (60 << 10));
}

static void called_fiber(void)
{
	call_and_trap(work_and_exit, (char *)fresh_memory(PROT_READ | PROT_WRITE) + (60 << 10));
}

/* As musl's: it has no CFI. */
routine bare_restorer;
FUNCTION(bare_restorer, "mov $15, %rax; syscall");

FRAME static void handler(int number)
{
	work(number ? 150 : 0);
}

FRAME static void bare_signal_return(void)
{
	enum { HAS_RESTORER = 0x04000000 };
	const uintptr_t action[4] = {(uintptr_t)handler, HAS_RESTORER, (uintptr_t)bare_restorer};
	long result = SYS_rt_sigaction;
	register long set_size __asm__("r10") = 8;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(SIGUSR1), "S"(action), "d"(0), "r"(set_size)
			 : "rcx", "r11", "memory");
	REQUIRE(!result && !raise(SIGUSR1));
}

SCENARIOS(SCENARIO(assembly), SCENARIO(endless), SCENARIO(generated_returns),
	  SCENARIO(generated_keeps_fp), SCENARIO(generated_jumps), SCENARIO(planted_fiber),
	  SCENARIO(called_fiber), SCENARIO(bare_signal_return))
#else
int main(void)
{
	return 91;
}
#endif
