/* Programs whose stacks are deep, small, switched, or hard to walk. */
// build: -Wl,-z,now
#include "scenario.h"
#include <alloca.h>
#include <limits.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

static sigjmp_buf escape;
static ucontext_t scheduler, fiber;

// NOLINTNEXTLINE(misc-no-recursion)
FRAME static void descend(int levels, double ms)
{
	levels ? descend(levels - 1, ms) : work(ms);
}

static void deep(void)
{
	descend(1500, 150);
}

static void too_deep(void)
{
	descend(3000, 150);
}

FRAME static void large_frame(double ms)
{
	volatile char buffer[100000];
	buffer[0] = 1;
	work(ms);
	REQUIRE(buffer[0]);
}

/* Long enough on a shallow stack for batches to begin. */
static void shallow_then_large(void)
{
	work(1000);
	large_frame(600);
}

FRAME static void realigned(size_t size)
{
	_Alignas(256) volatile char aligned[256];
	volatile char *sized = alloca(size);
	aligned[0] = sized[0] = 1;
	work(150);
	REQUIRE(aligned[0] && sized[0]);
}

static void realigned_frame(void)
{
	realigned(getpid() % 64 + 1);
}

FRAME static void busy_handler(int number)
{
	work(number ? 150 : 0);
}

FRAME static void work_in_handler(void)
{
	struct sigaction action = {.sa_handler = busy_handler};
	sigfillset(&action.sa_mask);
	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
}

static char *guarded(size_t size)
{
	size_t page = getpagesize();
	char *area =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(area != MAP_FAILED && !mprotect(area, page, PROT_NONE));
	return area + page;
}

static enum way_out { RESTORING_JUMP, PLAIN_JUMP, UNBLOCK_AND_JUMP, SET_CONTEXT } way_out;

static void leave_handler(int number)
{
	static const sigset_t none;
	count_to(500000);
	if (way_out == UNBLOCK_AND_JUMP)
		sigprocmask(SIG_SETMASK, &none, NULL);
	if (way_out == SET_CONTEXT)
		setcontext(&scheduler);
	siglongjmp(escape, number);
}

static void catch_faults(size_t stack_size, enum way_out way)
{
	stack_t stack = {.ss_sp = guarded(stack_size), .ss_size = stack_size};
	struct sigaction action = {.sa_handler = leave_handler,
				   .sa_flags = SA_ONSTACK | (way == PLAIN_JUMP ? SA_NODEFER : 0)};
	REQUIRE(!sigaltstack(&stack, NULL) && !sigaction(SIGSEGV, &action, NULL));
	way_out = way;
	for (volatile int i = 0; i < 100; i++) {
		volatile bool faulted = false;
		getcontext(&scheduler);
		if (!sigsetjmp(escape, way_out == RESTORING_JUMP) && !faulted) {
			faulted = true;
			((volatile char *)stack.ss_sp)[-1] = 0;
		}
		REQUIRE(way_out != UNBLOCK_AND_JUMP ||
			!sigprocmask(SIG_BLOCK, NULL, &action.sa_mask));
		REQUIRE(sigisemptyset(&action.sa_mask));
		work(1);
	}
}

static void tight_altstack(void)
{
	size_t size = sysconf(_SC_MINSIGSTKSZ) + 1536;
	catch_faults(size, RESTORING_JUMP);
	catch_faults(size, UNBLOCK_AND_JUMP);
	catch_faults(size, SET_CONTEXT);
}

static void jump_keeps_mask(void)
{
	catch_faults(64 << 10, PLAIN_JUMP);
}

/* The old MINSIGSTKSZ, which a signal frame has outgrown. The program never has a signal. */
static void unusable_altstack(void)
{
	stack_t stack = {.ss_sp = guarded(2048), .ss_size = 2048}, got;
	if (!sigaltstack(&stack, NULL))
		REQUIRE(!sigaltstack(NULL, &got) && got.ss_sp == stack.ss_sp &&
			got.ss_size == 2048);
	work(150);
}

FRAME static void fiber_body(void)
{
	for (int i = 0; i < 100; i++) {
		work(1.5);
		swapcontext(&fiber, &scheduler);
	}
}

static void small_fiber(void)
{
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = guarded(2048), .ss_size = 2048};
	fiber.uc_link = &scheduler;
	makecontext(&fiber, fiber_body, 0);
	for (int i = 0; i <= 100; i++)
		swapcontext(&scheduler, &fiber);
}

static void start_fiber(void (*body)(void), bool blocks_everything)
{
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = guarded(64 << 10), .ss_size = 64 << 10};
	fiber.uc_link = &scheduler;
	if (blocks_everything)
		sigfillset(&fiber.uc_sigmask);
	makecontext(&fiber, body, 0);
	swapcontext(&scheduler, &fiber);
}

FRAME static void work_and_wait(void)
{
	work(100);
	REQUIRE(!ppoll(NULL, 0, &(struct timespec){0, 1000000}, &(sigset_t){0}));
}

static void fiber_blocks_everything(void)
{
	start_fiber(work_and_wait, true);
}

static void waiting_handler(int number)
{
	(void)number;
	work_and_wait();
}

static void waits_on_altstack(void)
{
	stack_t stack = {.ss_sp = guarded(64 << 10), .ss_size = 64 << 10};
	struct sigaction action = {.sa_handler = waiting_handler, .sa_flags = SA_ONSTACK};
	REQUIRE(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL) &&
		!raise(SIGUSR1));
	work(200);
}

/* Where the kernel would put a signal's frame, which the hooks may not show. */
static void *volatile real_altstack;

static void note_altstack(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	real_altstack = ((ucontext_t *)context)->uc_stack.ss_sp;
}

static void *ask_for_altstack(void)
{
	struct sigaction action = {.sa_sigaction = note_altstack, .sa_flags = SA_SIGINFO};
	REQUIRE(!sigaction(SIGUSR2, &action, NULL) && !raise(SIGUSR2));
	return real_altstack;
}

static void handle_on(stack_t *stack, void (*handler)(int, siginfo_t *, void *), int number)
{
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO};
	REQUIRE(!sigaltstack(stack, NULL) && !sigaction(number, &action, NULL));
}

static void freed_altstack(void)
{
	enum { SIZE = 64 << 10 };
	static const char zeros[SIZE];
	stack_t stack = {.ss_sp = guarded(SIZE), .ss_size = SIZE};
	handle_on(&stack, note_altstack, SIGUSR2);
	work(150);
	REQUIRE(!memcmp(stack.ss_sp, zeros, SIZE) && !munmap(stack.ss_sp, SIZE));
	work(50);
}

FRAME static void nested_handler(int number, siginfo_t *info, void *context)
{
	static char *outer;
	stack_t now;
	REQUIRE(!sigaltstack(NULL, &now) && now.ss_flags == SS_ONSTACK);
	REQUIRE((size_t)((char *)context - (char *)now.ss_sp) < now.ss_size);
	REQUIRE(sigaltstack(&now, NULL) < 0 && errno == EPERM);
	if (number == SIGUSR1) {
		outer = context;
		REQUIRE(!raise(SIGUSR2));
	}
	REQUIRE(number == SIGUSR1 || (char *)context < outer);
	work(5); /* longer than the tick that started it */
	REQUIRE(info->si_signo == number);
}

/* The timer's signal comes while a sum is in a floating-point register. */
FRAME static void handlers_on_altstack(void)
{
	stack_t stack = {.ss_sp = guarded(64 << 10), .ss_size = 64 << 10};
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
	timer_t timer;
	handle_on(&stack, nested_handler, SIGUSR1);
	handle_on(&stack, nested_handler, SIGUSR2);
	REQUIRE(!timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer));
	REQUIRE(!timer_settime(timer, 0, &(struct itimerspec){{0, 25000000}, {0, 1}}, NULL));
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 400) {
		double sum = 0;
		for (volatile int i = 0; i < 1000000; i++)
			sum += 0.5;
		REQUIRE(sum == 500000);
	}
	REQUIRE(!timer_delete(timer));
}

void __longjmp_chk(sigjmp_buf target, int value);

static void jump_down(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	__longjmp_chk(escape, number);
}

static void *leave_higher_stack(void *memory)
{
	handle_on(&(stack_t){.ss_sp = memory, .ss_size = 64 << 10}, jump_down, SIGUSR1);
	if (!sigsetjmp(escape, 1))
		REQUIRE(raise(SIGUSR1));
	work(100);
	return NULL;
}

static void fortified_jump(void)
{
	char above_the_threads_stack[64 << 10];
	in_thread(leave_higher_stack, above_the_threads_stack);
}

static void preempt(int number)
{
	(void)number;
	swapcontext(&fiber, &scheduler);
}

FRAME static void preempted_body(void)
{
	struct sigaction action = {.sa_handler = preempt};
	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
	work(100);
}

static void *resume_fiber(void *unused)
{
	void *before = ask_for_altstack();
	swapcontext(&scheduler, &fiber);
	REQUIRE(ask_for_altstack() == before);
	return unused;
}

static void fiber_changes_thread(void)
{
	start_fiber(preempted_body, false);
	in_thread(resume_fiber, NULL);
}

FRAME static void *nearly_full(void *unused)
{
	pthread_attr_t attributes;
	char *low;
	size_t size;
	REQUIRE(!pthread_getattr_np(pthread_self(), &attributes));
	pthread_attr_getstack(&attributes, (void **)&low, &size);
	volatile char *rest = alloca((char *)&size - low - 1024);
	*rest = 1;
	work(150);
	return unused;
}

static void full_thread_stack(void)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 2 * PTHREAD_STACK_MIN);
	REQUIRE(!pthread_create(&thread, &attributes, nearly_full, NULL) &&
		!pthread_join(thread, NULL));
}

#ifdef __x86_64__
void lying_cfi(long turns);
void cfa_in_rbx(void (*callee)(double), double ms);
__asm__(".text\n.type lying_cfi, @function\nlying_cfi: .cfi_startproc\n.cfi_def_cfa %rdi, 8\n"
	"1: sub $1, %rdi\njg 1b\nret\n.cfi_endproc\n.size lying_cfi, . - lying_cfi\n"
	".type cfa_in_rbx, @function\ncfa_in_rbx: .cfi_startproc\npush %rbx\n"
	".cfi_def_cfa_offset 16\n.cfi_offset %rbx, -16\nmov %rsp, %rbx\n.cfi_def_cfa_register %rbx\n"
	"and $-64, %rsp\ncall *%rdi\nmov %rbx, %rsp\n.cfi_def_cfa_register %rsp\npop %rbx\n"
	".cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size cfa_in_rbx, . - cfa_in_rbx");

static void wrong_cfi(void)
{
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 150)
		lying_cfi(1000000);
}

FRAME static void unusual_cfa(void)
{
	cfa_in_rbx(work, 150);
}

FRAME static void generated_code(void)
{
	/* enter $48, $0; call *%rdi; leave; ret */
	char *code = memcpy(guarded(4096), "\xc8\x30\x00\x00\xff\xd7\xc9\xc3", 8);
	REQUIRE(!mprotect(code, 4096, PROT_READ | PROT_EXEC));
	((void (*)(void (*)(double), double))code)(work, 150);
}
#define X86_SCENARIOS SCENARIO(wrong_cfi), SCENARIO(unusual_cfa), SCENARIO(generated_code),
#else
#define X86_SCENARIOS
#endif

SCENARIOS(SCENARIO(deep), SCENARIO(too_deep), SCENARIO(shallow_then_large),
	  SCENARIO(realigned_frame), SCENARIO(work_in_handler), SCENARIO(tight_altstack),
	  SCENARIO(jump_keeps_mask), SCENARIO(unusable_altstack), SCENARIO(small_fiber),
	  SCENARIO(fiber_blocks_everything), SCENARIO(waits_on_altstack), SCENARIO(freed_altstack),
	  SCENARIO(handlers_on_altstack), SCENARIO(fortified_jump), SCENARIO(fiber_changes_thread),
	  SCENARIO(full_thread_stack), X86_SCENARIOS)
