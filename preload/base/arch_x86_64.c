#include "base/arch.h"

#ifdef __x86_64__
#include <elf.h>
#include <linux/audit.h>
#include <string.h>

/* musl lacks it. */
#pragma weak makecontext

/* DWARF's numbers, which are libunwind's too. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

const struct arch arch = {
	.machine = EM_X86_64,
	.libunwind = "libunwind-x86_64.so.8",
	.multiarch = "x86_64-linux-gnu",
	.safe_timers_since = 510,
	.audit_arch = AUDIT_ARCH_X86_64,
	.perf_register_mask = 0xff01ff,
	.register_count = RIP,
	.sp_column = RSP,
	.fp_column = RBP,
	.return_column = RIP,
	.relative_relocation = R_X86_64_RELATIVE,
	.symbol_relocations = {R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT},
	.libc_returns_from_signals = true,
	.signal_registers_offset = offsetof(ucontext_t, uc_mcontext.gregs),
};

#define FUNCTION(name, body)                                                                       \
	__asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n.type " #name            \
		", @function\n" #name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " #name      \
		", . - " #name "\n.popsection")

/* The number stays in rbx, where arch_finished_syscall finds it. */
FUNCTION(arch_syscall, "push %rbx\n"
		       ".cfi_adjust_cfa_offset 8\n"
		       ".cfi_offset %rbx, -16\n"
		       "mov %rdi, %rbx\n"
		       "mov %rsi, %rdi\n"
		       "mov %rdx, %rsi\n"
		       "mov %rcx, %rdx\n"
		       "mov %r8, %r10\n"
		       "mov %r9, %r8\n"
		       "mov 16(%rsp), %r9\n"
		       "mov %rbx, %rax\n"
		       "syscall\n"
		       "pop %rbx\n"
		       ".cfi_adjust_cfa_offset -8\n"
		       ".cfi_restore %rbx\n"
		       "ret\n");

FUNCTION(arch_clone, "mov %rdx, %r10\n"
		     "mov %rcx, %r9\n"
		     "mov $56, %eax\n"
		     "syscall\n"
		     "test %rax, %rax\n"
		     "jz 1f\n"
		     "ret\n"
		     "1: .cfi_undefined %rip\n"
		     "mov %r8, %rdi\n"
		     "call *%r9\n"
		     "xor %edi, %edi\n"
		     "mov $60, %eax\n"
		     "syscall\n");

FUNCTION(arch_call_on_stack, "push %rbp\n"
			     ".cfi_adjust_cfa_offset 8\n"
			     ".cfi_offset %rbp, -16\n"
			     "mov %rsp, %rbp\n"
			     ".cfi_def_cfa_register %rbp\n"
			     "mov %rdx, %rsp\n"
			     "call *%rsi\n"
			     "leave\n"
			     ".cfi_def_cfa %rsp, 8\n"
			     "ret\n");

/* Bit 8 is the trap flag. */
FUNCTION(arch_is_single_stepped, "pushf\n"
				 ".cfi_adjust_cfa_offset 8\n"
				 "pop %rax\n"
				 ".cfi_adjust_cfa_offset -8\n"
				 "shr $8, %eax\n"
				 "and $1, %eax\n"
				 "ret\n");

static void name_registers(struct registers *registers, uint64_t pc)
{
	registers->pc = pc;
	registers->sp = registers->other[RSP];
	registers->fp = registers->other[RBP];
	registers->link = 0;
	registers->known = (1 << RIP) - 1;
}

void arch_registers_from_signal(struct registers *registers, const uint64_t *values)
{
	static const uint8_t slots[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					REG_R12, REG_R13, REG_R14, REG_R15};
	for (int i = 0; i < RIP; i++)
		registers->other[i] = values[slots[i]];
	name_registers(registers, values[REG_RIP]);
}

void arch_registers_from_context(struct registers *registers, const ucontext_t *context)
{
	arch_registers_from_signal(registers, (const uint64_t *)context->uc_mcontext.gregs);
}

__attribute__((hot)) struct position arch_context_position(const ucontext_t *context)
{
	const greg_t *saved = context->uc_mcontext.gregs;
	return (struct position){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP], 0};
}

void arch_registers_from_perf(struct registers *registers, const uint64_t *values)
{
	static const uint8_t order[] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
					R8,  R9,  R10, R11, R12, R13, R14, R15};
	for (int i = 0; i <= RIP; i++)
		registers->other[order[i]] = values[i];
	name_registers(registers, registers->other[RIP]);
}

uint64_t *arch_named_register(struct registers *registers, int number)
{
	return number == RIP   ? &registers->pc
	       : number == RSP ? &registers->sp
	       : number == RBP ? &registers->fp
			       : NULL;
}

uint64_t arch_strip_address(uint64_t address)
{
	return address;
}

/* The instruction is rdsspq, which does nothing without a shadow stack. */
static bool has_shadow_stack(void)
{
	uint64_t pointer = 0;
	__asm__(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
	return pointer;
}

uint64_t arch_context_root(bool has_seccomp_filter)
{
	uint64_t stack[16];
	ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
	/* glibc maps a shadow stack for the context, and aborts if that is refused. */
	if (!makecontext || (has_seccomp_filter && has_shadow_stack()))
		return 0;
	makecontext(&context, (void (*)(void))arch_context_root, 0);
	return *(uint64_t *)context.uc_mcontext.gregs[REG_RSP];
}

bool arch_is_signal_return(const uint8_t code[ARCH_CODE_BYTES])
{
	/* mov $15, %rax or %eax; syscall */
	return !memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f", 8) ||
	       !memcmp(code, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

int arch_frameless_words(const uint8_t code[ARCH_CODE_BYTES], bool interrupted)
{
	static const struct {
		const char *bytes;
		int words;
	} patterns[] = {
		{"\x48\x83\xc4\x08\xc3", 2}, /* add $8, %rsp; ret: how a thin trampoline ends */
		{"\x55", 1},		     /* push %rbp */
		{"\x48\x89\xe5", 2},	     /* mov %rsp, %rbp */
		{"\x48\x8b\xec", 2},	     /* the same, encoded the other way */
		{"\xc3", 1},		     /* ret */
		{"\xc2", 1},		     /* ret $n */
		{"\xff\x25", 1},	     /* the jump of a PLT stub */
		{"\xf3\x0f\x1e\xfa", 1},     /* endbr64 */
	};
	for (size_t i = 0; i < (interrupted ? sizeof patterns / sizeof *patterns : 1); i++)
		if (!memcmp(code, patterns[i].bytes, strlen(patterns[i].bytes)))
			return patterns[i].words;
	return -1;
}

bool arch_is_frameless_leaf(const uint8_t call[ARCH_CALL_BYTES], uint64_t return_addr,
			    const uint8_t *code, size_t size, uint64_t pc)
{
	static const char *const frame_set_ups[] = {"\x48\x89\xe5", "\x48\x8b\xec", "\x48\x8d\x6c",
						    "\x48\x8d\xac"};
	int32_t distance;
	memcpy(&distance, call + 1, sizeof distance);
	uint64_t executed = pc - (return_addr + distance);
	if (*call != 0xe8 || executed > size)
		return false;
	for (const uint8_t *at = code + size - executed; at + 3 <= code + size; at++)
		for (size_t i = 0; *at == 0x48 && i < sizeof frame_set_ups / sizeof *frame_set_ups;
		     i++)
			if (!memcmp(at, frame_set_ups[i], 3))
				return false;
	return true;
}

/* Registers by their number in an instruction's encoding. */
enum { CODE_RAX = 0, CODE_RSP = 4, CODE_RBP = 5, CODE_RSI = 6 };

/* One of the instructions with which compilers set up the arguments of a system call. */
struct move {
	size_t size;
	int target;    /* the register written; -1 if memory */
	int source;    /* the register copied, or with is_from_stack the base; -1 if none */
	long constant; /* the value loaded, or with is_from_stack the offset; -1 if none */
	bool is_from_stack;
};

static size_t operand_size(const uint8_t *modrm, const uint8_t *end)
{
	unsigned mode = *modrm >> 6, base = *modrm & 7;
	bool has_index = mode != 3 && base == 4;
	if (has_index && modrm + 1 < end)
		base = modrm[1] & 7;
	return 1 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

static bool decode_move(const uint8_t *start, const uint8_t *end, struct move *move)
{
	const uint8_t *at = start;
	unsigned rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
	if (end - at < 2)
		return false;
	unsigned opcode = *at++;
	*move = (struct move){.target = -1, .source = -1, .constant = -1};
	if ((opcode & 0xf8) == 0xb8 && !(rex & 8) && end - at >= 4) {
		uint32_t value;
		memcpy(&value, at, sizeof value);
		*move = (struct move){at + 4 - start, (opcode & 7) | (rex & 1) << 3, -1, value,
				      false};
		return true;
	}
	bool direct = *at >> 6 == 3;
	int reg = (*at >> 3 & 7) | (rex & 4) << 1, rm = (*at & 7) | (rex & 1) << 3;
	size_t immediate = opcode == 0x80 || opcode == 0x83   ? 1
			   : opcode == 0x81 || opcode == 0xc7 ? 4
							      : 0;
	if (immediate) {
		/* Without a prefix, 4 to 7 are the second bytes of the first four registers. */
		move->target = !direct ? -1 : opcode == 0x80 && !rex ? rm & 3 : rm;
	} else if (opcode == 0x89 || opcode == 0x31) {
		move->target = direct ? rm : -1;
		move->source = direct && opcode == 0x89 ? reg : -1;
		move->constant = direct && opcode == 0x31 && reg == rm ? 0 : -1;
	} else if (opcode == 0x8b || opcode == 0x8d || opcode == 0x63) {
		move->target = reg;
		bool from_rsp = rm == CODE_RSP && end - at > 1 && at[1] == 0x24 && !(rex & 2);
		move->is_from_stack = opcode == 0x8b && *at >> 6 == 1 &&
				      (from_rsp || rm == CODE_RBP) && end - at > 1 + from_rsp;
		move->source = direct || move->is_from_stack ? rm : -1;
		move->constant = move->is_from_stack ? (int8_t)at[1 + from_rsp] : -1;
	} else {
		return false;
	}
	move->size = at + operand_size(at, end) + immediate - start;
	return move->size <= (size_t)(end - start);
}

/* Code that ends where the register `target` held the number, and what is left of that moment. */
struct number_search {
	const uint8_t *code, *end;
	int target;
	uint64_t sp;
	unsigned overwritten; /* a bit for each register */
	const greg_t *saved;
	bool (*is_readable)(const void *start, size_t size);
};

/* Only a call has arguments that are pushed. */
static bool decode_set_up(const struct number_search *search, const uint8_t *at, struct move *move)
{
	size_t size = *at == 0x41 && at + 1 < search->end ? 2 : 1;
	if (search->target != CODE_RSI || (at[size - 1] & 0xf8) != 0x50)
		return decode_move(at, search->end, move);
	*move = (struct move){size, CODE_RSP, -1, -1, false};
	return true;
}

/* The number, if the instruction at start loads it and only other moves follow. */
static long number_loaded_at(const struct number_search *search, const uint8_t *start)
{
	static const uint8_t slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
					REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
					REG_R12, REG_R13, REG_R14, REG_R15};
	struct move load, move;
	if (!decode_move(start, search->end, &load) || load.target != search->target)
		return UNKNOWN_SYSCALL;
	for (const uint8_t *at = start + load.size; at < search->end; at += move.size)
		if (!decode_set_up(search, at, &move) || move.target == search->target ||
		    (move.target < 0 ? load.is_from_stack : move.target == load.source))
			return UNKNOWN_SYSCALL;
	if (load.source < 0)
		return load.constant;
	if (search->overwritten >> load.source & 1)
		return UNKNOWN_SYSCALL;
	uint64_t value =
		load.source == CODE_RSP ? search->sp : (uint64_t)search->saved[slots[load.source]];
	if (!load.is_from_stack)
		return (uint32_t)value;
	/* Below sp, the signal's frame or a callee may have overwritten it. */
	const uint32_t *word = (const uint32_t *)(value + load.constant);
	return (uint64_t)word >= search->sp && search->is_readable(word, sizeof *word)
		       ? (long)*word
		       : UNKNOWN_SYSCALL;
}

/* x86 code cannot be decoded backwards: every start is tried, and those that fit must agree. */
static long find_number(const struct number_search *search)
{
	enum { HIGHEST_NUMBER = 1023 };
	long found = UNKNOWN_SYSCALL;
	for (const uint8_t *start = search->code; start < search->end; start++) {
		/* The byte before may be a prefix that makes it an instruction on r8 to r15. */
		bool after_prefix = start > search->code && (start[-1] & 0xf0) == 0x40 &&
				    start[-1] & ((*start & 0xf8) == 0xb8 ? 1 : 5);
		long number = after_prefix ? UNKNOWN_SYSCALL : number_loaded_at(search, start);
		if (number < 0 || number > HIGHEST_NUMBER)
			continue;
		if (found >= 0 && found != number)
			return UNKNOWN_SYSCALL;
		found = number;
	}
	return found;
}

/*
 * musl, and glibc since 2.41, make cancellable calls in a frameless stub that takes the number as
 * its second argument and overwrites that. So we read the instructions before its call.
 */
static bool is_cancellation_stub(const struct number_search *search)
{
	/* mov %rsi, %rax; the other arguments each move down by two; mov %r11, 8(%rsp) */
	static const char stub[] = "\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2\x4d\x89\xca"
				   "\x4c\x8b\x44\x24\x08\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08";
	enum { SIZE = sizeof stub - 1 };
	return search->end - search->code >= SIZE && !memcmp(search->end - SIZE, stub, SIZE);
}

static bool move_to_caller(struct number_search *search)
{
	enum { CALLEE_SAVED = 0xf038 };
	const uint8_t *const *top = (const uint8_t *const *)search->sp;
	if (!search->is_readable(top, sizeof *top))
		return false;
	search->code = *top - ARCH_SYSCALL_CODE_BYTES;
	search->end = *top - ARCH_CALL_BYTES;
	search->target = CODE_RSI;
	search->sp += sizeof *top;
	search->overwritten = ~CALLEE_SAVED;
	return search->is_readable(search->code, ARCH_SYSCALL_CODE_BYTES) && *search->end == 0xe8;
}

long arch_finished_syscall(const ucontext_t *context, const uint8_t *code, size_t size,
			   bool (*is_readable)(const void *start, size_t size))
{
	enum { RAX_RCX_R11 = 0x803 };
	const greg_t *saved = context->uc_mcontext.gregs;
	if (saved[REG_RCX] != saved[REG_RIP])
		return NO_SYSCALL;
	if (size < 2 || code[size - 2] != 0x0f || code[size - 1] != 0x05)
		return UNKNOWN_SYSCALL;
	struct number_search search = {code,	    code + size - 2, CODE_RAX,	 saved[REG_RSP],
				       RAX_RCX_R11, saved,	     is_readable};
	if (is_cancellation_stub(&search) && !move_to_caller(&search))
		return UNKNOWN_SYSCALL;
	return find_number(&search);
}

/* A fault sets the resume flag; so does an interrupt within a repeated string instruction. */
bool arch_may_be_in_fault(const ucontext_t *context, bool user_time_grew)
{
	(void)user_time_grew;
	return context->uc_mcontext.gregs[REG_EFL] & 1 << 16;
}
#endif
