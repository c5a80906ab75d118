#include "engine/host/call_context.h"

#include <string.h>

#include "base/arch.h"
#include "base/sys.h"

static long decoded_number(const ucontext_t *context)
{
	uint64_t pc = arch_context_position(context).pc;
	const uint8_t *end = (const uint8_t *)pc;
	size_t size = ARCH_SYSCALL_CODE_BYTES;
	if (!range_is_readable(end - size, size))
		size = page_is_readable(pc) ? MIN(pc % SMALL_PAGE, size) : 0;
	return arch_finished_syscall(context, end - size, size, range_is_readable);
}

#ifdef __x86_64__
#include "self/process.h"

enum { SYSCALL_BYTES = 2, PATCH_BYTES = 7, PATCH_STUB_BYTES = 80 };

/*
 * gVisor's systrap replaces "mov $N, %eax; syscall" by "jmp *STUB", with STUB at 0x6xxxx. The stub
 * loads N just before it jumps through %gs. A rewind by two bytes works there too.
 */
static long patched_number(uint64_t return_addr)
{
	const uint8_t *jump = (const uint8_t *)return_addr - PATCH_BYTES;
	uint32_t address, number;
	if (!process_is_in_gvisor() || !range_is_readable(jump, PATCH_BYTES) ||
	    memcmp(jump, "\xff\x24\x25", 3))
		return NO_SYSCALL;
	memcpy(&address, jump + 3, sizeof address);
	const uint8_t *stub = (const uint8_t *)(uint64_t)address;
	if (address >> 16 != 6 || !range_is_readable(stub, PATCH_STUB_BYTES))
		return NO_SYSCALL;
	for (const uint8_t *at = stub; at + 9 <= stub + PATCH_STUB_BYTES; at++)
		if (*at == 0xb8 && !memcmp(at + 5, "\x65\xff\x24\x25", 4)) {
			memcpy(&number, at + 1, sizeof number);
			return number;
		}
	return UNKNOWN_SYSCALL;
}

long call_finished_number(const ucontext_t *context)
{
	long number = patched_number(context->uc_mcontext.gregs[REG_RIP]);
	return number == NO_SYSCALL ? decoded_number(context) : number;
}

/* Every system call overwrites rcx, so a mark in it lasts exactly until the next one. */
static greg_t mark(enum call_state state, uint64_t return_addr)
{
	return return_addr ^ (0x7073ull << 48 | (uint64_t)state << 60);
}

/* Where the call at the pc returns to, if it has this mark; else 0. */
static uint64_t marked_return_addr(const greg_t *saved, enum call_state state)
{
	uint64_t return_addr = mark(state, saved[REG_RCX]), length = return_addr - saved[REG_RIP];
	return length == SYSCALL_BYTES || length == PATCH_BYTES ? return_addr : 0;
}

/* The instruction leaves its return address in rcx; systrap's stub does not. */
static bool call_returns_to(const greg_t *saved, uint64_t return_addr)
{
	const char *code = (const char *)return_addr - SYSCALL_BYTES;
	return ((uint64_t)saved[REG_RCX] == return_addr && range_is_readable(code, SYSCALL_BYTES) &&
		!memcmp(code, "\x0f\x05", SYSCALL_BYTES)) ||
	       patched_number(return_addr) != NO_SYSCALL;
}

static enum call_state state_of(const greg_t *saved)
{
	if (marked_return_addr(saved, CALL_REWOUND))
		return CALL_REWOUND;
	if (marked_return_addr(saved, CALL_RESTARTING))
		return CALL_RESTARTING;
	if (saved[REG_RCX] == mark(CALL_HANDLED, saved[REG_RIP]))
		return CALL_HANDLED;
	if (call_returns_to(saved, saved[REG_RIP]))
		return CALL_RETURNED;
	return call_returns_to(saved, saved[REG_RIP] + SYSCALL_BYTES) ? CALL_KERNEL_REWOUND
								      : CALL_NONE;
}

struct call call_in_context(const ucontext_t *context)
{
	const greg_t *saved = context->uc_mcontext.gregs;
	enum call_state state = state_of(saved);
	bool has_returned = state == CALL_RETURNED || state == CALL_HANDLED;
	return (struct call){.state = state,
			     .number =
				     has_returned ? call_finished_number(context) : saved[REG_RAX],
			     .result = has_returned ? saved[REG_RAX] : -EINTR,
			     .arguments = {saved[REG_RDI], saved[REG_RSI], saved[REG_RDX],
					   saved[REG_R10], saved[REG_R8], saved[REG_R9]}};
}

void call_mark_handled(ucontext_t *context)
{
	greg_t *saved = context->uc_mcontext.gregs;
	saved[REG_RCX] = mark(CALL_HANDLED, saved[REG_RIP]);
}

void call_mark_restarting(ucontext_t *context)
{
	greg_t *saved = context->uc_mcontext.gregs;
	saved[REG_RCX] = mark(CALL_RESTARTING, saved[REG_RIP] + SYSCALL_BYTES);
}

void call_rewind(ucontext_t *context, long number)
{
	greg_t *saved = context->uc_mcontext.gregs;
	saved[REG_RCX] = mark(CALL_REWOUND, saved[REG_RIP]);
	saved[REG_RIP] -= SYSCALL_BYTES;
	saved[REG_RAX] = number;
}

void call_interrupt(ucontext_t *context)
{
	greg_t *saved = context->uc_mcontext.gregs;
	saved[REG_RIP] = saved[REG_RCX] = marked_return_addr(saved, CALL_REWOUND)
						  ?: marked_return_addr(saved, CALL_RESTARTING);
	saved[REG_RAX] = -EINTR;
}

/*
 * rbx points at the struct continuation, so the thread's stack is not touched. Until the last label
 * rax and rbx stay as they are, which lets call_end_continuation take over at any instruction.
 */
extern const char continuation_start[] __attribute__((visibility("hidden"))),
	continuation_end[] __attribute__((visibility("hidden")));
static const int continuation_slots[] = {REG_RSI, REG_RDX, REG_R10, REG_RBX};
__asm__(".pushsection .text\n"
	".fill 8, 1, 0xcc\n" /* so that systrap finds no mov to patch */
	".type continuation_start, @function\n"
	"continuation_start:\n"
	".cfi_startproc\n"
	".cfi_def_cfa %rsp, 0\n"
	".cfi_escape 0x10, 16, 2, 0x73, 8\n" /* the caller's pc is at rbx + 8 */
	".cfi_escape 0x10, 3, 2, 0x73, 40\n" /* and its rbx at rbx + 40 */
	"syscall\n"
	"xor %r11d, %r11d\n"
	"test %rax, %rax\n"
	"cmovg %rax, %r11\n"
	"add (%rbx), %r11\n"
	"mov 8(%rbx), %rcx\n"
	"mov 16(%rbx), %rsi\n"
	"mov 24(%rbx), %rdx\n"
	"mov 32(%rbx), %r10\n"
	"mov 40(%rbx), %rbx\n"
	"continuation_end:\n"
	".cfi_register %rip, %rcx\n"
	".cfi_restore %rbx\n"
	"mov %r11, %rax\n"
	"notrack jmp *%rcx\n"
	".cfi_endproc\n"
	".size continuation_start, . - continuation_start\n"
	".popsection");

void call_continue(ucontext_t *context, const struct call *rest, struct continuation *state)
{
	greg_t *saved = context->uc_mcontext.gregs;
	const greg_t values[] = {rest->arguments[1], rest->arguments[2], rest->arguments[3],
				 (greg_t)state};
	state->done = saved[REG_RAX];
	state->pc = saved[REG_RIP];
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		state->registers[i] = saved[continuation_slots[i]];
		saved[continuation_slots[i]] = values[i];
	}
	saved[REG_RAX] = rest->number;
	saved[REG_RIP] = (greg_t)continuation_start;
}

void call_end_continuation(ucontext_t *context)
{
	greg_t *saved = context->uc_mcontext.gregs;
	const char *pc = (const char *)saved[REG_RIP];
	if (pc < continuation_start || pc >= continuation_end)
		return;
	const struct continuation *state = (const struct continuation *)saved[REG_RBX];
	saved[REG_RAX] = state->done + (pc == continuation_start ? 0 : MAX(saved[REG_RAX], 0));
	saved[REG_RIP] = saved[REG_RCX] = state->pc;
	for (size_t i = 0; i < COUNT_OF(continuation_slots); i++)
		saved[continuation_slots[i]] = state->registers[i];
}

#else

long call_finished_number(const ucontext_t *context)
{
	return decoded_number(context);
}

struct call call_in_context(const ucontext_t *context)
{
	long number = decoded_number(context);
	return (struct call){.state = number == NO_SYSCALL ? CALL_NONE : CALL_RETURNED,
			     .number = number,
			     .result = context->uc_mcontext.regs[0]};
}

#endif
