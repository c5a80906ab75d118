#include "capture/unwind/cfi_rows.h"

#include <string.h>

#include "abi/varint.h"
#include "base/arch.h"
#include "base/util.h"

/* DWARF's DW_CFA_*. The last three hold their first operand in their low bits. */
enum {
	NOP,
	ADVANCE_LOC1 = 0x02,
	ADVANCE_LOC2,
	ADVANCE_LOC4,
	OFFSET_EXTENDED,
	RESTORE_EXTENDED,
	UNDEFINED,
	REMEMBER_STATE = 0x0a,
	RESTORE_STATE,
	DEF_CFA,
	DEF_CFA_REGISTER,
	DEF_CFA_OFFSET,
	NEGATE_RA_STATE = 0x2d,
	ARGS_SIZE,
	ADVANCE_LOC = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0,
};

struct instruction {
	uint8_t opcode;
	uint32_t operands[2];
	const uint8_t *next; /* past the end if it is cut short, or its size is unknown */
};

static struct instruction decode(const uint8_t *at, const uint8_t *end)
{
	/* By opcode: so many bytes, n for a LEB128 number, b for a block, x if we cannot tell. */
	static const char operands[0x40][3] = {
		[0x01] = "x",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn",
		[0x06] = "n",  [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn",
		[0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn",
		[0x12] = "nn", [0x13] = "n",  [0x14] = "nn", [0x15] = "nn", [0x16] = "nb",
		[0x2e] = "n",  [0x2f] = "nn",
	};
	uint8_t first = *at++;
	bool is_packed = first >= ADVANCE_LOC;
	struct instruction decoded = {
		is_packed ? first & 0xc0 : first, {is_packed ? first & 0x3f : 0}, NULL};
	const char *kind = !is_packed ? operands[first] : decoded.opcode == OFFSET ? "n" : "";
	for (uint32_t *operand = decoded.operands + is_packed; *kind && at <= end;
	     kind++, operand++) {
		uint64_t number;
		if ((*kind == 'n' || *kind == 'b') && varint_get(&at, end, &number)) {
			*operand = MIN(number, UINT32_MAX);
			at += *kind == 'b' ? *operand : 0;
		} else if (*kind <= '4' && end - at >= *kind - '0') {
			memcpy(operand, at, *kind - '0');
			at += *kind - '0';
		} else {
			at = end + 1;
		}
	}
	decoded.next = at;
	return decoded;
}

const uint8_t *cfi_skip(const uint8_t *at, const uint8_t *end)
{
	return decode(at, end).next;
}

static bool save_register(struct cfi_rows *rows, uint32_t column, uint32_t units)
{
	int64_t offset = (uint64_t)units * rows->function->instructions.data_unit;
	rows->state.is_outermost &= column != arch.return_column;
	if (column == arch.return_column)
		rows->state.return_slot = offset / 8;
	else if (column == arch.fp_column)
		rows->state.fp_slot = offset / 8;
	return column != arch.sp_column && offset && offset % 8 == 0;
}

static void restore_register(struct cfi_rows *rows, uint32_t column)
{
	if (column == arch.return_column) {
		rows->state.return_slot = rows->initial.return_slot;
		rows->state.is_outermost = rows->initial.is_outermost;
	} else if (column == arch.fp_column) {
		rows->state.fp_slot = rows->initial.fp_slot;
	}
}

/* Returns whether it is a usual one. An expression is not: it may look at the pc. */
static bool execute(struct cfi_rows *rows, struct instruction instruction)
{
	uint32_t first = instruction.operands[0], second = instruction.operands[1];
	switch (instruction.opcode) {
	case ADVANCE_LOC:
	case ADVANCE_LOC1:
	case ADVANCE_LOC2:
	case ADVANCE_LOC4:
		return !__builtin_add_overflow(rows->location,
					       first * rows->function->instructions.code_unit,
					       &rows->location);
	case OFFSET:
	case OFFSET_EXTENDED:
		return save_register(rows, first, second);
	case RESTORE:
	case RESTORE_EXTENDED:
		restore_register(rows, first);
		return true;
	case UNDEFINED:
		rows->state.is_outermost |= first == arch.return_column;
		return first != arch.sp_column && first != arch.fp_column;
	case REMEMBER_STATE:
		if (rows->remembered_count == COUNT_OF(rows->remembered))
			return false;
		rows->remembered[rows->remembered_count++] = rows->state;
		return true;
	case RESTORE_STATE:
		if (!rows->remembered_count)
			return false;
		rows->state = rows->remembered[--rows->remembered_count];
		return true;
	case DEF_CFA:
		rows->state.cfa_column = first;
		rows->state.cfa_offset = second;
		return true;
	case DEF_CFA_REGISTER:
		rows->state.cfa_column = first;
		return true;
	case DEF_CFA_OFFSET:
		rows->state.cfa_offset = first;
		return true;
	default:
		return instruction.opcode == NOP || instruction.opcode == NEGATE_RA_STATE ||
		       instruction.opcode == ARGS_SIZE;
	}
}

/* Executes instructions until the location changes or they end. */
static bool run(struct cfi_rows *rows, const uint8_t *end)
{
	for (uint64_t location = rows->location; rows->at < end && rows->location == location;) {
		struct instruction instruction = decode(rows->at, end);
		if ((rows->at = instruction.next) > end || !execute(rows, instruction))
			return false;
	}
	return true;
}

void cfi_rows_start(struct cfi_rows *rows, const struct cfi_function *function)
{
	*rows = (struct cfi_rows){function, function->instructions.common_start,
				  .location = function->code.start};
	if (function->instructions.return_column != arch.return_column ||
	    !run(rows, function->instructions.common_end) || rows->location != function->code.start)
		rows->location = function->code.end;
	rows->initial = rows->state;
	rows->at = function->instructions.start;
}

bool cfi_rows_next(struct cfi_rows *rows, struct cfi_row *row)
{
	uint64_t start = rows->location, end = rows->function->code.end;
	if (start >= end || !run(rows, rows->function->instructions.end)) {
		rows->location = end;
		return false;
	}
	rows->location = rows->location == start ? end : MIN(rows->location, end);
	const struct cfi_state *state = &rows->state;
	bool from_sp = state->cfa_column == arch.sp_column;
	*row = (struct cfi_row){{start, rows->location}, {.kind = RULE_COMPLEX}};
	if (state->is_outermost)
		row->rule.kind = RULE_OUTERMOST;
	else if (from_sp || state->cfa_column == arch.fp_column)
		row->rule = rule_from(from_sp ? RULE_FROM_SP : RULE_FROM_FP, state->cfa_offset,
				      state->return_slot, state->fp_slot);
	return true;
}
