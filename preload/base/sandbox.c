#include "base/sandbox.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/arch.h"
#include "base/util.h"

/* The kernel allows a thread 32,768 instructions in all. */
enum { MAX_FILTERS = 64, MAX_INSTRUCTIONS = 32768, MAX_NUMBER = 512, ALLOWS_NOTHING = -1 };

struct filter {
	const struct sock_filter *code;
	atomic_uint length; /* 0 while it does not count */
};

bool sandbox_is_active;
LARGE static struct filter filters[MAX_FILTERS];
static atomic_uint filter_count, instruction_count, closed;
static struct sock_filter *_Atomic instructions;
LARGE static bool forbidden[MAX_NUMBER];

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
	switch (operation) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_AND:
		return a & b;
	case BPF_OR:
		return a | b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << (b & 31);
	case BPF_RSH:
		return a >> (b & 31);
	default:
		return -a;
	}
}

static uint32_t jump_distance(struct sock_filter step, uint32_t a, uint32_t b)
{
	unsigned test = BPF_OP(step.code);
	if (test == BPF_JA)
		return step.k;
	bool taken = test == BPF_JEQ   ? a == b
		     : test == BPF_JGT ? a > b
		     : test == BPF_JGE ? a >= b
				       : !!(a & b);
	return taken ? step.jt : step.jf;
}

static uint32_t load(struct sock_filter step, const struct seccomp_data *call,
		     const uint32_t *scratch)
{
	uint32_t value = step.k;
	if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *call - sizeof value)
		memcpy(&value, (const char *)call + step.k, sizeof value);
	if (BPF_MODE(step.code) == BPF_MEM)
		value = scratch[step.k % BPF_MEMWORDS];
	return BPF_MODE(step.code) == BPF_LEN ? sizeof *call : value;
}

/* Runs classic BPF, which only jumps forward. */
static uint32_t run(const struct sock_filter *code, unsigned length,
		    const struct seccomp_data *call)
{
	uint32_t a = 0, x = 0, scratch[BPF_MEMWORDS] = {0};
	for (uint64_t at = 0; at < length; at++) {
		struct sock_filter step = code[at];
		uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
		switch (BPF_CLASS(step.code)) {
		case BPF_LD:
			a = load(step, call, scratch);
			break;
		case BPF_LDX:
			x = load(step, call, scratch);
			break;
		case BPF_ST:
		case BPF_STX:
			scratch[step.k % BPF_MEMWORDS] = BPF_CLASS(step.code) == BPF_ST ? a : x;
			break;
		case BPF_ALU:
			a = calculate(BPF_OP(step.code), a, operand);
			break;
		case BPF_JMP:
			at += jump_distance(step, a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step.code) == BPF_A ? a : step.k;
		default:
			a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
		}
	}
	return SECCOMP_RET_KILL;
}

int sandbox_refusal(long number, const long arguments[6])
{
	enum { ACTION_LOG = 0x7ffc0000 };
	if (closed || (number < MAX_NUMBER && forbidden[number]))
		return SANDBOX_FATAL;
	struct seccomp_data call = {number, arch.audit_arch, (uint64_t)arch_syscall, {0}};
	memcpy(call.args, arguments, sizeof call.args);
	int refusal = 0;
	for (unsigned i = 0; i < filter_count && i < MAX_FILTERS; i++) {
		unsigned length = filters[i].length;
		uint32_t result = length ? run(filters[i].code, length, &call) : SECCOMP_RET_ALLOW;
		uint32_t action = result & ~SECCOMP_RET_DATA, error = result & SECCOMP_RET_DATA;
		if (action == SECCOMP_RET_ERRNO)
			refusal = error && error < 4096 ? (int)error : EPERM;
		else if (action != SECCOMP_RET_ALLOW && action != ACTION_LOG)
			return SANDBOX_FATAL;
	}
	return refusal;
}

/* Programs that sandbox each thread install the same filter many times. */
static bool is_known(const struct sock_filter *code, unsigned length)
{
	for (unsigned i = 0; i < filter_count && i < MAX_FILTERS; i++)
		if (filters[i].length == length &&
		    !memcmp(filters[i].code, code, length * sizeof *code))
			return true;
	return false;
}

/* Room for all filters at once, because the first may forbid mapping more. */
static bool map_instructions(void)
{
	const long with[6] = {0, MAX_INSTRUCTIONS * sizeof *instructions, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1};
	if (instructions || sandbox_refusal(SYS_mmap, with))
		return instructions;
	long address = arch_syscall(SYS_mmap, with[0], with[1], with[2], with[3], with[4], with[5]);
	struct sock_filter *none = NULL;
	if (address > 0)
		atomic_compare_exchange_strong(&instructions, &none, (struct sock_filter *)address);
	return instructions;
}

int sandbox_add(const struct sock_filter *code, unsigned length)
{
	sandbox_is_active = true;
	if (code && is_known(code, length))
		return MAX_FILTERS;
	unsigned index = filter_count++, first = atomic_fetch_add(&instruction_count, length);
	if (!code || index >= MAX_FILTERS || first + length > MAX_INSTRUCTIONS ||
	    !map_instructions()) {
		closed++;
		return ALLOWS_NOTHING;
	}
	filters[index].code = memcpy(instructions + first, code, length * sizeof *code);
	filters[index].length = length;
	return index;
}

void sandbox_withdraw(int handle)
{
	if (handle == ALLOWS_NOTHING)
		closed--;
	else if (handle < MAX_FILTERS)
		filters[handle].length = 0;
}

void sandbox_forbid(long number)
{
	forbidden[number] = sandbox_is_active = true;
}
