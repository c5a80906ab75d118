#include "capture/unwind/x86_decode.h"

#include <string.h>

enum { LONGEST = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/*
 * What follows each opcode:
 *
 *   . nothing   m a ModRM operand   x it is invalid   p it is a prefix
 *   b, w, d  an immediate of 1, 2 or 4 bytes      z  one of the operand's size, but at most 4
 *   B, D, Z  the same after a ModRM operand       v  one of the operand's size
 *   a  an address   e  those of enter   t  ModRM, and an immediate if it is a test
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzpxmmmmbzpx"
			       "mmmmbzpxmmmmbzpx"
			       "pppppppppppppppp"
			       "................"
			       "xxxmppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "bbbbbbbbddxb...."
			       "p.pp..tt......mm";

static const char after_0f[] = "mmmmx.....x.xm.B"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "BBBBmmm.mmmmmmmm"
			       "dddddddddddddddd"
			       "mmmmmmmmmmmmmmmm"
			       "...mBmmm...mBmmm"
			       "mmmmmmmmmmBmmmmm"
			       "mmBmBBBm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

struct decoder {
	const uint8_t *at;
	unsigned rex;
	bool has_short_operand, has_short_address, has_segment;
};

static void read_prefixes(struct decoder *in)
{
	for (int count = 0; one_byte[*in->at] == 'p' && count < LONGEST; count++) {
		uint8_t prefix = *in->at++;
		in->rex = (prefix & 0xf0) == 0x40 ? prefix : 0;
		in->has_short_operand |= prefix == 0x66;
		in->has_short_address |= prefix == 0x67;
		in->has_segment |= prefix == 0x64 || prefix == 0x65;
	}
}

/* By the number that VEX, EVEX and XOP give each map. */
static char form_in_map(unsigned map, uint8_t opcode)
{
	static const char forms[] = "x.mBxmmxBmD";
	if (map == 1)
		return after_0f[opcode];
	return map < sizeof forms - 1 ? forms[map] : 'x';
}

/* Returns the opcode's letter. */
static char read_opcode(struct decoder *in, unsigned *opcode)
{
	uint8_t first = *in->at++, next = *in->at;
	unsigned map;
	if (first == 0x0f && next != 0x38 && next != 0x3a) {
		*opcode = X86_0F + *in->at++;
		return after_0f[next];
	}
	if (first == 0x0f || first == 0xc5) {
		map = first == 0xc5 ? 1 : next == 0x38 ? 2 : 3;
		in->at += 1;
	} else if (first == 0xc4 || (first == 0x8f && (next & 0x1f) >= 8)) {
		map = next & 0x1f;
		in->at += 2;
	} else if (first == 0x62) {
		map = next & 7;
		in->at += 3;
	} else {
		return one_byte[*opcode = first];
	}
	*opcode = X86_OTHER_MAP + *in->at;
	return form_in_map(map, *in->at++);
}

static int32_t read_signed(struct decoder *in, unsigned size)
{
	int32_t word;
	memcpy(&word, in->at, sizeof word);
	in->at += size;
	return !size ? 0 : size == 1 ? (int8_t)word : size < 4 ? (int16_t)word : word;
}

static void read_operand(struct decoder *in, struct x86_instruction *out)
{
	unsigned modrm = *in->at++, mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == X86_SP, has_index = false;
	if (has_sib) {
		has_index = (*in->at >> 3 & 7) != X86_SP || in->rex & REX_X;
		base = *in->at++ & 7;
	}
	bool lacks_base = !mode && base == X86_BP;
	out->reg = (modrm >> 3 & 7) | (in->rex & REX_R ? 8 : 0);
	out->rm = base | (in->rex & REX_B ? 8 : 0);
	out->displacement = read_signed(in, mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
	if (mode == 3)
		out->operand = X86_REGISTER;
	else if (has_index)
		out->operand = X86_INDEXED;
	else if (in->has_segment || in->has_short_address || (lacks_base && has_sib))
		out->operand = X86_ELSEWHERE;
	else
		out->operand = lacks_base ? X86_PC_RELATIVE : X86_BASED;
}

static unsigned immediate_size(const struct decoder *in, char form,
			       const struct x86_instruction *out)
{
	unsigned operand_size = in->has_short_operand && !out->is_wide ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
	case 'D':
		return 4;
	case 'z':
	case 'Z':
		return operand_size;
	case 'v':
		return out->is_wide ? 8 : operand_size;
	case 'a':
		return in->has_short_address ? 4 : 8;
	case 't':
		return (out->reg & 7) > 1 ? 0 : out->opcode & 1 ? operand_size : 1;
	default:
		return 0;
	}
}

bool x86_decode(const uint8_t code[X86_READ_BYTES], struct x86_instruction *instruction)
{
	struct decoder in = {.at = code};
	read_prefixes(&in);
	*instruction = (struct x86_instruction){.is_wide = in.rex & REX_W};
	char form = read_opcode(&in, &instruction->opcode);
	if (form == 'x' || form == 'p')
		return false;
	instruction->rm = (instruction->opcode & 7) | (in.rex & REX_B ? 8 : 0);
	if (form == 'm' || form == 't' || (form >= 'A' && form <= 'Z'))
		read_operand(&in, instruction);
	instruction->immediate = read_signed(&in, immediate_size(&in, form, instruction));
	instruction->length = in.at - code;
	return instruction->length <= LONGEST;
}
