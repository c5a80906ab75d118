#include "sample/cfi_rows.h"

#include <stdbool.h>
#include <string.h>

#include "sample/sys.h"

/* DWARF's DW_CFA_*. */
enum {
	SET_LOC = 0x01,
	ADVANCE_LOC1,
	ADVANCE_LOC2,
	ADVANCE_LOC4,
	DEF_CFA_EXPRESSION = 0x0f,
	EXPRESSION,
	VAL_EXPRESSION = 0x16,
	ADVANCE_LOC = 0x40,
};

const uint8_t *cfi_skip(const uint8_t *at, const uint8_t *end)
{
	/* By opcode: so many bytes, n for a LEB128 number, b for a block, x if we cannot tell. */
	static const char operands[0x40][3] = {
		[0x01] = "x",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn",
		[0x06] = "n",  [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn",
		[0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn",
		[0x12] = "nn", [0x13] = "n",  [0x14] = "nn", [0x15] = "nn", [0x16] = "nb",
		[0x2e] = "n",  [0x2f] = "nn",
	};
	uint8_t opcode = *at++;
	const char *kind = opcode < 0x40 ? operands[opcode] : opcode >> 6 == 2 ? "n" : "";
	for (; *kind && at < end; kind++) {
		uint32_t number = 0;
		if (*kind != 'n' && *kind != 'b') {
			at = *kind == 'x' ? end : at + (*kind - '0');
			continue;
		}
		for (unsigned shift = 0, more = 1; more && at < end; shift += 7, more = *at++ >> 7)
			number |= shift < 28 ? (*at & 0x7f) << shift : 0;
		at += *kind == 'b' ? number : 0;
	}
	return at;
}

/* An expression may look at the pc, as that of a PLT does. */
static bool raises_doubt(uint8_t opcode)
{
	return opcode == SET_LOC || opcode == DEF_CFA_EXPRESSION || opcode == EXPRESSION ||
	       opcode == VAL_EXPRESSION;
}

static uint32_t advance_of(const uint8_t *at, const uint8_t *next)
{
	uint32_t units = (*at & 0xc0) == ADVANCE_LOC ? *at - ADVANCE_LOC : 0;
	if (*at >= ADVANCE_LOC1 && *at <= ADVANCE_LOC4)
		memcpy(&units, at + 1, next - at - 1);
	return units;
}

/* Shrinks *row towards runtime_addr. Returns false in doubt. */
static bool narrow(struct code_span *row, const uint8_t *at, const uint8_t *end, uint64_t code_unit,
		   uint64_t runtime_addr)
{
	for (const uint8_t *next; at < end; at = next) {
		if ((next = cfi_skip(at, end)) > end || raises_doubt(*at))
			return false;
		uint64_t location = row->start + advance_of(at, next) * code_unit;
		if (location > runtime_addr) {
			row->end = MIN(row->end, location);
			break;
		}
		row->start = location;
	}
	return true;
}

struct code_span cfi_row_at(const struct cfi_instructions *instructions, struct code_span function,
			    uint64_t runtime_addr)
{
	struct code_span row = function;
	bool is_sure = narrow(&row, instructions->common_start, instructions->common_end,
			      instructions->code_unit, runtime_addr) &&
		       row.start == function.start && row.end == function.end &&
		       narrow(&row, instructions->start, instructions->end, instructions->code_unit,
			      runtime_addr);
	return is_sure && row.start <= runtime_addr && runtime_addr < row.end
		       ? row
		       : (struct code_span){runtime_addr, runtime_addr + 1};
}
