#include "base/arch.h"

#ifdef __aarch64__
#include <elf.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>

/* musl lacks it. */
#pragma weak makecontext

/* libunwind's numbers. Perf events and signal frames hold the registers in this order too. */
enum { X8 = 8, FP = 29, LR, SP, PC };

#define SVC_0 0xd4000001

const struct arch arch = {
	.machine = EM_AARCH64,
	.libunwind = "libunwind-aarch64.so.8",
	.multiarch = "aarch64-linux-gnu",
	.safe_timers_since = 516,
	.audit_arch = AUDIT_ARCH_AARCH64,
	.perf_register_mask = (2ull << PC) - 1,
	.register_count = PC,
	.sp_column = SP,
	.fp_column = FP,
	.return_column = LR,
	.relative_relocation = R_AARCH64_RELATIVE,
	.symbol_relocations = {R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT},
	.locals_lie_above_fp = true,
	.libc_keeps_fp = true,
	.signal_registers_offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs),
};

/* hint 34 is "bti c", in a form that every assembler and processor takes. */
#define FUNCTION(name, body)                                                                       \
	__asm__(".pushsection .text\n.balign 4\n.globl " #name "\n.hidden " #name "\n.type " #name \
		", %function\n" #name ":\n.cfi_startproc\nhint 34\n" body                          \
		".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

FUNCTION(arch_syscall, "mov x8, x0\n"
		       "mov x0, x1\n"
		       "mov x1, x2\n"
		       "mov x2, x3\n"
		       "mov x3, x4\n"
		       "mov x4, x5\n"
		       "mov x5, x6\n"
		       "svc 0\n"
		       "ret\n");

FUNCTION(arch_clone, "mov x5, x3\n"
		     "mov x3, x4\n"
		     "mov x4, x2\n"
		     "mov x8, 220\n"
		     "svc 0\n"
		     "cbz x0, 1f\n"
		     "ret\n"
		     "1: .cfi_undefined x30\n"
		     "mov x29, 0\n"
		     "mov x0, x3\n"
		     "blr x5\n"
		     "mov x0, 0\n"
		     "mov x8, 93\n"
		     "svc 0\n");

FUNCTION(arch_call_on_stack, "stp x29, x30, [sp, -16]!\n"
			     ".cfi_def_cfa_offset 16\n"
			     ".cfi_offset x29, -16\n"
			     ".cfi_offset x30, -8\n"
			     "mov x29, sp\n"
			     ".cfi_def_cfa_register x29\n"
			     "mov sp, x2\n"
			     "blr x1\n"
			     "mov sp, x29\n"
			     "ldp x29, x30, [sp], 16\n"
			     ".cfi_def_cfa sp, 0\n"
			     ".cfi_restore x29\n"
			     ".cfi_restore x30\n"
			     "ret\n");

/* No register shows it, but only steps make a few instructions take 20 us, time after time. */
bool arch_is_single_stepped(void)
{
	enum { TRIALS = 3, SLOW_PER_S = 50000 };
	uint64_t frequency, before, after;
	__asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
	for (int i = 0; i < TRIALS; i++) {
		__asm__ volatile("mrs %0, cntvct_el0\n.rept 16\nnop\n.endr\nmrs %1, cntvct_el0"
				 : "=r"(before), "=r"(after));
		if ((int64_t)(after - before) * SLOW_PER_S <= (int64_t)frequency)
			return false;
	}
	return frequency;
}

struct position arch_context_position(const ucontext_t *context)
{
	const mcontext_t *saved = &context->uc_mcontext;
	return (struct position){saved->pc, saved->sp, saved->regs[FP], saved->regs[LR]};
}

void arch_registers_from_perf(struct registers *registers, const uint64_t *values)
{
	memcpy(registers->other, values, PC * sizeof *values);
	registers->pc = values[PC];
	registers->sp = values[SP];
	registers->fp = values[FP];
	registers->link = values[LR];
	registers->known = (1ull << PC) - 1;
}

void arch_registers_from_context(struct registers *registers, const ucontext_t *context)
{
	const char *first = (const char *)context + offsetof(ucontext_t, uc_mcontext.regs);
	arch_registers_from_perf(registers, (const uint64_t *)first);
}

void arch_registers_from_signal(struct registers *registers, const uint64_t *values)
{
	arch_registers_from_perf(registers, values);
}

uint64_t *arch_named_register(struct registers *registers, int number)
{
	return number == PC   ? &registers->pc
	       : number == SP ? &registers->sp
	       : number == FP ? &registers->fp
	       : number == LR ? &registers->link
			      : NULL;
}

/* hint 7 is xpaclri, which does nothing on a processor without pointer authentication. */
uint64_t arch_strip_address(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;
	__asm__("hint 7" : "+r"(link));
	return link;
}

uint64_t arch_context_root(bool has_seccomp_filter)
{
	(void)has_seccomp_filter;
	uint64_t stack[16];
	ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
	if (!makecontext)
		return 0;
	makecontext(&context, (void (*)(void))arch_context_root, 0);
	return context.uc_mcontext.regs[LR];
}

static uint32_t instruction_at(const uint8_t *code)
{
	uint32_t instruction;
	memcpy(&instruction, code, sizeof instruction);
	return instruction;
}

/* The call went to shortly before the pc, and nothing since has stored the link register. */
bool arch_is_frameless_leaf(const uint8_t call[ARCH_CALL_BYTES], uint64_t return_addr,
			    const uint8_t *code, size_t size, uint64_t pc)
{
	uint32_t branch = instruction_at(call + ARCH_CALL_BYTES - 4);
	uint64_t executed = pc - (return_addr - 4 + ((int32_t)(branch << 6) >> 4));
	if (branch >> 26 != 0x25 || executed > size)
		return false;
	for (const uint8_t *at = code + size - executed; at + 4 <= code + size; at += 4) {
		uint32_t word = instruction_at(at);
		bool is_pair = (word & 0xfe400000) == 0xa8000000,
		     is_single = (word & 0xfec00000) == 0xf8000000;
		if (((is_pair || is_single) && (word & 31) == LR) ||
		    (is_pair && (word >> 10 & 31) == LR))
			return false;
	}
	return true;
}

bool arch_is_signal_return(const uint8_t code[ARCH_CODE_BYTES])
{
	static const uint32_t instructions[] = {0xd2801168 /* mov x8, 139 */, SVC_0};
	return !memcmp(code, instructions, sizeof instructions);
}

int arch_frameless_words(const uint8_t code[ARCH_CODE_BYTES], bool interrupted)
{
	static const struct {
		uint32_t mask, bits;
		int words;
	} patterns[] = {
		{0x9f00001f, 0x90000010, 0}, /* a PLT stub: adrp x16, page */
		{0xffc003ff, 0xf9400211, 0}, /* ldr x17, [x16, n] */
		{0xffc003ff, 0x91000210, 0}, /* add x16, x16, n */
		{0xffffffff, 0xd61f0220, 0}, /* br x17 */
		{0xffffffff, 0xd503245f, 0}, /* bti c */
		{0xffffff3f, 0xd503233f, 0}, /* paciasp, pacibsp, autiasp, autibsp */
		{0xffe07fff, 0xa9a07bfd, 0}, /* stp x29, x30, [sp, -n]! */
		{0xffffffff, 0x910003fd, 2}, /* mov x29, sp */
		{0xffffffff, 0xd65f03c0, 0}, /* ret */
		{0xfffffbff, 0xd65f0bff, 0}, /* retaa, retab */
	};
	for (size_t i = 0; interrupted && i < sizeof patterns / sizeof *patterns; i++)
		if ((instruction_at(code) & patterns[i].mask) == patterns[i].bits)
			return patterns[i].words;
	return -1;
}

/* The kernel leaves the number in x8. */
long arch_finished_syscall(const ucontext_t *context, const uint8_t *code, size_t size,
			   bool (*is_readable)(const void *start, size_t size))
{
	(void)is_readable;
	enum { HIGHEST_NUMBER = 1023 };
	uint32_t number = context->uc_mcontext.regs[X8];
	if (size < 4 || instruction_at(code + size - 4) != SVC_0)
		return NO_SYSCALL;
	return number <= HIGHEST_NUMBER ? (long)number : UNKNOWN_SYSCALL;
}

/* No register tells of a fault that has been mended. */
bool arch_may_be_in_fault(const ucontext_t *context, bool user_time_grew)
{
	(void)context;
	return !user_time_grew;
}
#endif
