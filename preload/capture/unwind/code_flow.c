#include "capture/unwind/code_flow.h"

#include <string.h>

enum { MOST_PATHS = 32, JUMP_SLOT_BITS = 10, JUMP_SLOTS = 1 << JUMP_SLOT_BITS };
enum { MOST_JUMPS = JUMP_SLOTS * 3 / 4, TRAMPOLINE_INSTRUCTIONS = 6 };

enum control { ONWARD, CALL, JUMP, BRANCH, INDIRECT_JUMP, RETURN, TRAP };

struct path {
	uint64_t pc;
	struct x86_state state;
	union symbolic call_sp; /* the highest at which it has made a call */
	int summed;		/* the register that has just been set to a sum of two, or -1 */
	bool has_popped;	/* the sp has last moved up, and no call has come since */
};

struct flow {
	const struct code_source *source;
	uint64_t goal; /* 0 for a return */
	struct code_frame *frame;
	bool crosses_switches, met_switch;
	bool is_incomplete; /* some path could not be followed */
	unsigned instructions, jump_count;
	unsigned first, count; /* of the paths that wait, in a ring. The last is taken next. */
	struct path waiting[MOST_PATHS];
	uint32_t jumps[JUMP_SLOTS]; /* the addresses of those passed */
};

static enum control control_of(const struct x86_instruction *in)
{
	switch (in->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case X86_0F + 0x80 ... X86_0F + 0x8f:
		return BRANCH;
	case 0xe8:
		return CALL;
	case 0xe9:
	case 0xeb:
		return JUMP;
	case 0xc2:
	case 0xc3:
		return RETURN;
	case 0xff:
		return (in->reg & 7) == 2 ? CALL : (in->reg & 7) == 4 ? INDIRECT_JUMP : ONWARD;
	case 0x00: /* zeros are padding or data */
		return in->operand == X86_BASED && !in->reg && !in->rm && in->length == 2 ? TRAP
											  : ONWARD;
	case 0xca ... 0xcc: /* far returns, int3, iret, hlt, ud2, ud1 */
	case 0xcf:
	case 0xf4:
	case X86_0F + 0x0b:
	case X86_0F + 0xb9:
		return TRAP;
	default:
		return ONWARD;
	}
}

static bool decode_at(const struct code_source *source, uint64_t pc, struct x86_instruction *in)
{
	const uint8_t *code = source->read(source->context, pc);
	return code && x86_decode(code, in);
}

static bool is_new_jump(struct flow *flow, uint32_t address)
{
	uint32_t slot = address * 0x9e3779b1u >> (32 - JUMP_SLOT_BITS);
	for (; flow->jumps[slot]; slot = (slot + 1) % JUMP_SLOTS)
		if (flow->jumps[slot] == address)
			return false;
	if (flow->jump_count == MOST_JUMPS)
		return !(flow->is_incomplete = true);
	flow->jump_count++;
	flow->jumps[slot] = address;
	return true;
}

static void take_next(struct flow *flow, const struct path *path, uint64_t pc)
{
	if (flow->count == MOST_PATHS) {
		flow->is_incomplete = true;
		flow->first++;
		flow->count--;
	}
	struct path *next = &flow->waiting[(flow->first + flow->count++) % MOST_PATHS];
	*next = *path;
	next->pc = pc;
}

/* Returns whether there was room. */
static bool take_last(struct flow *flow, const struct path *path)
{
	if (flow->count == MOST_PATHS)
		return false;
	flow->count++;
	flow->waiting[--flow->first % MOST_PATHS] = *path;
	return true;
}

static bool differ_by_constant(union symbolic a, union symbolic b)
{
	a.offset = b.offset;
	return a.bits == b.bits && a.root != ROOT_UNKNOWN;
}

/*
 * A call that never returns is followed by some other function. Its return address would lie just
 * where the sp was at that call, while that of a real caller lies higher.
 */
static bool returns_through(struct flow *flow, const struct path *path, union symbolic slot)
{
	if (flow->goal || slot.root >= X86_REGISTERS || slot.loads == 2 ||
	    x86_state_load(&path->state, slot).bits != symbolic_load(slot).bits ||
	    (differ_by_constant(slot, path->call_sp) && slot.offset <= path->call_sp.offset) ||
	    (slot.root == X86_SP && !slot.loads && slot.offset < 0))
		return false;
	*flow->frame = (struct code_frame){symbolic_add(slot, 8), path->state.registers[X86_BP]};
	return true;
}

/* Turns the state at the goal around: from there, where are the sp and fp of the entry? */
static void look_back(const struct x86_state *state, struct code_frame *frame)
{
	union symbolic sp = state->registers[X86_SP], first_sp = symbolic_register(X86_SP);
	union symbolic first_fp = symbolic_register(X86_BP);
	frame->sp = frame->fp = symbolic_register(ROOT_UNKNOWN);
	if (!differ_by_constant(sp, first_sp) || sp.offset > 0)
		return;
	frame->sp = symbolic_add(first_sp, 8 - sp.offset);
	if (state->registers[X86_BP].bits == first_fp.bits)
		frame->fp = first_fp;
	for (unsigned i = state->store_count; i--;)
		if (state->stores[i].value.bits == first_fp.bits &&
		    differ_by_constant(state->stores[i].address, sp))
			frame->fp = symbolic_load(symbolic_add(
				first_sp, state->stores[i].address.offset - sp.offset));
}

/* It is a return, a tail call or a switch. Returns whether that has given the frame. */
static bool jump_indirectly(struct flow *flow, struct path *path, const struct x86_instruction *in)
{
	union symbolic sp = path->state.registers[X86_SP], popped = symbolic_add(sp, -8);
	bool is_register = in->operand == X86_REGISTER;
	flow->is_incomplete = true;
	if (is_register && path->has_popped &&
	    path->state.registers[in->rm].bits == symbolic_load(popped).bits)
		return returns_through(flow, path, popped);
	if (is_register ? in->rm == path->summed
			: in->operand == X86_INDEXED && !path->has_popped) {
		flow->met_switch = true;
		if (flow->crosses_switches)
			take_last(flow, path);
		return false;
	}
	return (path->has_popped || in->operand == X86_PC_RELATIVE) &&
	       returns_through(flow, path, sp);
}

/* A table of a switch holds distances, to which its own address is added. */
static int summed_by(const struct x86_instruction *in)
{
	if (in->opcode == 0x01 && in->operand == X86_REGISTER)
		return in->rm;
	return in->opcode == 0x03 || (in->opcode == 0x8d && in->operand == X86_INDEXED) ? in->reg
											: -1;
}

static void execute(struct path *path, const struct x86_instruction *in, enum control control)
{
	union symbolic before = path->state.registers[X86_SP];
	x86_state_execute(&path->state, in);
	union symbolic sp = path->state.registers[X86_SP];
	if (sp.bits != before.bits)
		path->has_popped = differ_by_constant(sp, before) ? sp.offset > before.offset
								  : in->opcode == 0xc9;
	if (summed_by(in) >= 0)
		path->summed = summed_by(in);
	else if (in->opcode == 0x8b && in->reg == path->summed)
		path->summed = -1;
	if (control != CALL)
		return;
	path->has_popped = false;
	path->summed = -1;
	if (path->call_sp.root == ROOT_UNKNOWN ||
	    (differ_by_constant(sp, path->call_sp) && sp.offset > path->call_sp.offset))
		path->call_sp = sp;
}

/* Of the two ways, the one to the higher address is likelier to be near the end. */
static void branch(struct flow *flow, struct path *path, uint64_t target)
{
	bool takes_it = target > path->pc && (!flow->goal || target <= flow->goal);
	take_next(flow, path, takes_it ? path->pc : target);
	if (takes_it)
		path->pc = target;
}

/* Returns whether the path has given the frame. */
static bool follow(struct flow *flow, struct path *path)
{
	while (!flow->goal || path->pc != flow->goal) {
		struct x86_instruction in;
		if (++flow->instructions > flow->source->most_instructions ||
		    !decode_at(flow->source, path->pc, &in))
			return !(flow->is_incomplete = true);
		enum control control = control_of(&in);
		if ((control == JUMP || control == BRANCH || control == INDIRECT_JUMP) &&
		    !is_new_jump(flow, path->pc))
			return false;
		path->pc += in.length;
		execute(path, &in, control);
		switch (control) {
		case ONWARD:
			break;
		case CALL: /* It may never return, so paths without calls come first. */
			if (flow->count && take_last(flow, path))
				return false;
			break;
		case JUMP:
			path->pc += in.immediate;
			break;
		case BRANCH:
			branch(flow, path, path->pc + in.immediate);
			break;
		case INDIRECT_JUMP:
			return jump_indirectly(flow, path, &in);
		case RETURN: { /* With a pushed address it is a jump, as in a retpoline. */
			union symbolic sp = path->state.registers[X86_SP];
			flow->is_incomplete |= sp.bits != symbolic_register(X86_SP).bits;
			return returns_through(flow, path, sp);
		}
		case TRAP:
			return false;
		}
	}
	look_back(&path->state, flow->frame);
	return true;
}

static bool search(struct flow *flow, uint64_t pc, bool follows_call)
{
	struct path path = {.call_sp = symbolic_register(follows_call ? X86_SP : ROOT_UNKNOWN),
			    .summed = -1};
	x86_state_start(&path.state);
	flow->met_switch = flow->is_incomplete = false;
	flow->instructions = flow->jump_count = flow->first = flow->count = 0;
	memset(flow->jumps, 0, sizeof flow->jumps);
	take_next(flow, &path, pc);
	while (flow->count) {
		path = flow->waiting[(flow->first + --flow->count) % MOST_PATHS];
		if (follow(flow, &path))
			return true;
	}
	return false;
}

bool code_flow_to_return(const struct code_source *source, uint64_t pc, bool follows_call,
			 struct code_frame *frame)
{
	struct flow flow;
	flow.source = source;
	flow.goal = 0;
	flow.frame = frame;
	flow.crosses_switches = false;
	if (search(&flow, pc, follows_call))
		return true;
	flow.crosses_switches = true;
	return source->follows_switches && flow.met_switch && search(&flow, pc, follows_call);
}

enum reach code_flow_from_entry(const struct code_source *source, uint64_t entry, uint64_t pc,
				struct code_frame *frame)
{
	struct flow flow;
	flow.source = source;
	flow.goal = pc;
	flow.frame = frame;
	flow.crosses_switches = source->follows_switches;
	return search(&flow, entry, false) ? CERTAIN : flow.is_incomplete ? POSSIBLE : IMPOSSIBLE;
}

bool code_flow_ends_in_trap(const struct code_source *source, uint64_t pc)
{
	struct x86_instruction in;
	for (int i = 0; i < TRAMPOLINE_INSTRUCTIONS && decode_at(source, pc, &in); i++) {
		enum control control = control_of(&in);
		if (control != ONWARD && control != CALL)
			return control == TRAP;
		pc += in.length;
	}
	return false;
}
