#include "engine/host/signal_frame.h"

#include <stdint.h>
#include <string.h>

#define ENTRY(body)                                                                                \
	__asm__(".pushsection .text\n.balign 16\n.globl signal_entry\n.hidden signal_entry\n"      \
		".type signal_entry, %function\nsignal_entry:\n.cfi_startproc\n" body              \
		".cfi_endproc\n.size signal_entry, . - signal_entry\n.popsection")

#ifdef __x86_64__

/* Debuggers know it by this name, and libgcc by these very bytes, if no CFI covers them. */
void __restore_rt(void);
__asm__(".pushsection .text\nnop\n.balign 16\n.globl __restore_rt\n.hidden __restore_rt\n"
	".type __restore_rt, @function\n__restore_rt: movq $15, %rax\nsyscall\n"
	".size __restore_rt, . - __restore_rt\n.popsection");

void (*const signal_restorer)(void) = __restore_rt;
const size_t signal_red_zone_bytes = 128;

ENTRY("endbr64\n"
      "push %rdi\n.cfi_adjust_cfa_offset 8\n"
      "push %rsi\n.cfi_adjust_cfa_offset 8\n"
      "push %rdx\n.cfi_adjust_cfa_offset 8\n"
      "lea 24(%rsp), %rsi\n"
      "call signal_entry_choose\n"
      "mov %rax, %r11\n"
      "mov %rdx, %rax\n"
      "pop %rdx\n.cfi_adjust_cfa_offset -8\n"
      "pop %rsi\n.cfi_adjust_cfa_offset -8\n"
      "pop %rdi\n.cfi_adjust_cfa_offset -8\n"
      "add %rax, %rsi\n"
      "add %rax, %rdx\n"
      "add %rax, %rsp\n"
      "xor %eax, %eax\n"
      "jmp *%r11\n");

char *signal_frame_start(ucontext_t *context)
{
	return (char *)context - sizeof signal_restorer;
}

static void adjust_pointers(ucontext_t *context, ptrdiff_t distance)
{
	if (context->uc_mcontext.fpregs)
		context->uc_mcontext.fpregs =
			(void *)((char *)context->uc_mcontext.fpregs + distance);
}

#else

void (*const signal_restorer)(void) = NULL;
const size_t signal_red_zone_bytes = 0;

/* x29 points at a frame record within the kernel's frame. hint 34 is "bti c". */
ENTRY("hint 34\n"
      "stp x29, x30, [sp, -48]!\n.cfi_def_cfa_offset 48\n.cfi_offset x29, -48\n.cfi_offset x30, -40\n"
      "stp x0, x1, [sp, 16]\n"
      "str x2, [sp, 32]\n"
      "add x1, sp, 48\n"
      "bl signal_entry_choose\n"
      "mov x16, x0\n"
      "mov x17, x1\n"
      "ldp x0, x1, [sp, 16]\n"
      "ldr x2, [sp, 32]\n"
      "ldp x29, x30, [sp], 48\n.cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"
      "add x1, x1, x17\n"
      "add x2, x2, x17\n"
      "add x29, x29, x17\n"
      "add sp, sp, x17\n"
      "br x16\n");

char *signal_frame_start(ucontext_t *context)
{
	return (char *)context - sizeof(siginfo_t);
}

/* Registers that outgrow the context, as those of SVE can, follow it, and a record says where. */
static void adjust_pointers(ucontext_t *context, ptrdiff_t distance)
{
	enum { EXTRA_RECORD = 0x45585401 };
	struct record {
		uint32_t magic, size;
		uint64_t address;
	} *record = (struct record *)context->uc_mcontext.__reserved;
	while (record->magic && record->magic != EXTRA_RECORD)
		record = (struct record *)((char *)record + record->size);
	if (record->magic)
		record->address += distance;
}

#endif

void signal_frame_move(ucontext_t *context, const char *end, ptrdiff_t distance)
{
	char *start = signal_frame_start(context);
	memcpy(start + distance, start, end - start);
	adjust_pointers((ucontext_t *)((char *)context + distance), distance);
}
