#include "capture/unwind/x86_state.h"

#define UNKNOWN symbolic_register(ROOT_UNKNOWN)

/* In the reg field of an arithmetic instruction with an immediate, and in bits 3 to 5 of others. */
enum { ADD = 0, SUB = 5, CMP = 7 };

enum { CALLEE_SAVED = 0xf038 };

union symbolic symbolic_add(union symbolic value, int64_t amount)
{
	int64_t sum = value.offset + amount;
	value.offset = sum;
	return value.offset != sum || value.root == ROOT_UNKNOWN || (value.loads == 2 && amount)
		       ? UNKNOWN
		       : value;
}

union symbolic symbolic_load(union symbolic address)
{
	if (address.root >= X86_REGISTERS || address.loads == 2)
		return UNKNOWN;
	if (!address.loads++) {
		address.at = address.offset;
		address.offset = 0;
	}
	return address;
}

void x86_state_start(struct x86_state *state)
{
	for (unsigned i = 0; i < X86_REGISTERS; i++)
		state->registers[i] = symbolic_register(i);
	state->store_count = 0;
	state->next_root = X86_REGISTERS;
}

static unsigned find_store(const struct x86_state *state, union symbolic address)
{
	unsigned i = 0;
	while (i < state->store_count && state->stores[i].address.bits != address.bits)
		i++;
	return i;
}

union symbolic x86_state_load(const struct x86_state *state, union symbolic address)
{
	unsigned i = find_store(state, address);
	return i < state->store_count ? state->stores[i].value : symbolic_load(address);
}

/* Spills are many, and only those of the sp and the fp can matter. The earliest are kept. */
static void store(struct x86_state *state, union symbolic address, union symbolic value,
		  bool is_push)
{
	unsigned i = find_store(state, address);
	bool matters = is_push || address.bits == state->registers[X86_SP].bits ||
		       (value.root == X86_SP && !value.loads) ||
		       value.bits == symbolic_register(X86_BP).bits;
	if (address.root == ROOT_UNKNOWN || i == MOST_STORES ||
	    (i == state->store_count && !matters))
		return;
	state->store_count += i == state->store_count;
	state->stores[i].address = address;
	state->stores[i].value = value;
}

static void set(struct x86_state *state, unsigned number, union symbolic value)
{
	if (number == X86_SP && value.root == ROOT_UNKNOWN && state->next_root < ROOT_UNKNOWN)
		value = symbolic_register(state->next_root++);
	state->registers[number] = value;
}

static void add(struct x86_state *state, unsigned number, int64_t amount)
{
	set(state, number, symbolic_add(state->registers[number], amount));
}

static void push(struct x86_state *state, union symbolic value)
{
	add(state, X86_SP, -8);
	store(state, state->registers[X86_SP], value, true);
}

static union symbolic pop(struct x86_state *state)
{
	union symbolic value = x86_state_load(state, state->registers[X86_SP]);
	unsigned i = find_store(state, state->registers[X86_SP]);
	if (i < state->store_count)
		state->stores[i] = state->stores[--state->store_count];
	add(state, X86_SP, 8);
	return value;
}

static union symbolic address_of(const struct x86_state *state, const struct x86_instruction *in)
{
	return in->operand == X86_BASED ? symbolic_add(state->registers[in->rm], in->displacement)
					: UNKNOWN;
}

static union symbolic read_operand(const struct x86_state *state, const struct x86_instruction *in)
{
	return in->operand == X86_REGISTER ? state->registers[in->rm]
					   : x86_state_load(state, address_of(state, in));
}

static void write_operand(struct x86_state *state, const struct x86_instruction *in,
			  union symbolic value)
{
	if (in->operand == X86_REGISTER)
		set(state, in->rm, value);
	else
		store(state, address_of(state, in), value, false);
}

static union symbolic if_wide(const struct x86_instruction *in, union symbolic value)
{
	return in->is_wide ? value : UNKNOWN;
}

static void compute_with_immediate(struct x86_state *state, const struct x86_instruction *in)
{
	unsigned operation = in->reg & 7;
	if (in->operand != X86_REGISTER || operation == CMP)
		return;
	if (in->is_wide && (operation == ADD || operation == SUB))
		add(state, in->rm, operation == ADD ? in->immediate : -(int64_t)in->immediate);
	else
		set(state, in->rm, UNKNOWN);
}

/* Those on single bytes cannot be meant for the sp or the fp. */
static void compute(struct x86_state *state, const struct x86_instruction *in)
{
	unsigned form = in->opcode & 7;
	if (in->opcode >> 3 == CMP)
		return;
	if (form == 1 && in->operand == X86_REGISTER)
		set(state, in->rm, UNKNOWN);
	else if (form == 3 || form == 5)
		set(state, form == 3 ? in->reg : X86_AX, UNKNOWN);
}

static void call(struct x86_state *state)
{
	for (unsigned i = 0; i < X86_REGISTERS; i++)
		if (!(CALLEE_SAVED >> i & 1))
			state->registers[i] = UNKNOWN;
}

void x86_state_execute(struct x86_state *state, const struct x86_instruction *in)
{
	union symbolic *registers = state->registers, value;
	switch (in->opcode) {
	case 0x00 ... 0x3f:
		compute(state, in);
		break;
	case 0x50 ... 0x57:
		push(state, registers[in->rm]);
		break;
	case 0x58 ... 0x5f:
		set(state, in->rm, pop(state));
		break;
	case 0x68: /* push an immediate, or the flags */
	case 0x6a:
	case 0x9c:
		push(state, UNKNOWN);
		break;
	case 0x9d:
		pop(state);
		break;
	case 0x81:
	case 0x83:
		compute_with_immediate(state, in);
		break;
	case 0x87: /* xchg */
		value = read_operand(state, in);
		write_operand(state, in, if_wide(in, registers[in->reg]));
		set(state, in->reg, if_wide(in, value));
		break;
	case 0x91 ... 0x97:
		value = registers[in->rm];
		set(state, in->rm, if_wide(in, registers[X86_AX]));
		set(state, X86_AX, if_wide(in, value));
		break;
	case 0x89: /* mov */
		write_operand(state, in, if_wide(in, registers[in->reg]));
		break;
	case 0x8b:
		set(state, in->reg, if_wide(in, read_operand(state, in)));
		break;
	case 0x8d: /* lea */
		set(state, in->reg, if_wide(in, address_of(state, in)));
		break;
	case 0x8f:
		write_operand(state, in, pop(state));
		break;
	case 0xb8 ... 0xbf: /* mov an immediate */
		set(state, in->rm, UNKNOWN);
		break;
	case 0xc7:
	case X86_0F + 0x7e: /* movq from a vector register */
		if (in->operand == X86_REGISTER && (in->opcode == 0xc7 || in->is_wide))
			set(state, in->rm, UNKNOWN);
		break;
	case 0xc8: /* enter */
		push(state, registers[X86_BP]);
		registers[X86_BP] = registers[X86_SP];
		add(state, X86_SP, -(int64_t)(uint16_t)in->immediate);
		break;
	case 0xc9: /* leave */
		set(state, X86_SP, registers[X86_BP]);
		registers[X86_BP] = pop(state);
		break;
	case 0xe8:
		call(state);
		break;
	case 0xff:
		if ((in->reg & 7) == 2)
			call(state);
		else if ((in->reg & 7) == 6)
			push(state, read_operand(state, in));
		break;
	default:
		break;
	}
}
