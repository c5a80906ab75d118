#include "capture/unwind/machine_code.h"

#ifdef __x86_64__
#include <string.h>

enum { LONGEST = 16, SP = 4, FP = 5 };

static bool starts_with(const uint8_t *code, const char *bytes)
{
	return !memcmp(code, bytes, strlen(bytes));
}

static int64_t signed_word(const uint8_t *code)
{
	int32_t value;
	memcpy(&value, code, sizeof value);
	return value;
}

static size_t operand_length(const uint8_t *modrm)
{
	unsigned mode = *modrm >> 6;
	bool has_index = mode != 3 && (*modrm & 7) == SP;
	unsigned base = modrm[has_index] & 7;
	return 1 + has_index + (mode == 1 ? 1 : mode == 2 || (!mode && base == FP) ? 4 : 0);
}

/* Vector moves and logic, conditional moves, and widening loads. */
static bool is_plain_after_0f(unsigned opcode)
{
	return (opcode >= 0x10 && opcode <= 0x17) || opcode == 0x1e || opcode == 0x1f ||
	       (opcode >= 0x28 && opcode <= 0x2f) || (opcode >= 0x40 && opcode <= 0x6f) ||
	       opcode == 0x7e || opcode == 0x7f || opcode == 0xaf || (opcode & 0xf6) == 0xb6 ||
	       opcode == 0xd6 || opcode == 0xef;
}

/* The length of an instruction of the kinds that compilers mix into a prologue; else 0. */
static size_t plain_length(const uint8_t *code)
{
	const uint8_t *at = code + (*code == 0x64);
	size_t word = *at == 0x66 ? 2 : 4;
	at += *at == 0x66 || *at == 0xf2 || *at == 0xf3;
	unsigned rex = (*at & 0xf0) == 0x40 ? *at++ : 0, opcode = *at++;
	if (opcode == 0xc5 || opcode == 0x0f) {
		at += opcode == 0xc5;
		return is_plain_after_0f(*at) ? at + 1 + operand_length(at + 1) - code : 0;
	}
	if ((opcode & 0xf8) == 0xb8)
		return at + (rex & 8 ? 8 : word) - code;
	size_t immediate = opcode == 0x81 || opcode == 0xc7 || opcode == 0x69 ? word
			   : opcode == 0x80 || opcode == 0x83 || opcode == 0xc1 || opcode == 0xc6 ||
					   opcode == 0x6b
				   ? 1
				   : 0;
	bool has_operand = (opcode < 0x40 && (opcode & 7) < 4) || opcode == 0x63 ||
			   (opcode >= 0x84 && opcode <= 0x8b) || opcode == 0x8d;
	return immediate || has_operand ? at + operand_length(at) + immediate - code : 0;
}

/* By how much the instruction lowers the sp, if it adds a constant to it. */
static int64_t constant_growth(const uint8_t *code)
{
	if (code[0] != 0x48 || (code[1] != 0x83 && code[1] != 0x81))
		return 0;
	int64_t value = code[1] == 0x83 ? (int8_t)code[3] : signed_word(code + 3);
	return code[2] == 0xec ? value : code[2] == 0xc4 ? -value : 0;
}

/* Subtracting a register, copying one other than the fp, aligning, and lea from the sp itself. */
static bool moves_sp_otherwise(const uint8_t *code)
{
	if ((code[0] & 0xfb) != 0x48)
		return false;
	if (code[1] == 0x29 || code[1] == 0x89)
		return (code[2] & 0xc7) == (0xc0 | SP) && !starts_with(code, "\x48\x89\xec");
	return code[0] == 0x48 && (((code[1] & 0xfd) == 0x81 && code[2] == 0xe4) ||
				   (code[1] == 0x8d && (code[2] == 0x64 || code[2] == 0xa4)));
}

/* Takes one instruction into the prologue and returns its length; 0 at the prologue's end. */
static size_t take_instruction(struct prologue *prologue, const uint8_t *code)
{
	size_t high = code[0] == 0x41;
	if ((code[high] & 0xf8) == 0x50) {
		prologue->bytes += 8;
		if (code[0] == (0x50 | FP))
			prologue->saved_fp = prologue->bytes;
		return high + 1;
	}
	/* Go tests for room before it makes a frame. */
	if (!prologue->bytes && (code[0] == 0x76 || starts_with(code, "\x0f\x86")))
		return code[0] == 0x76 ? 2 : 6;
	if (constant_growth(code) < 0)
		return 0;
	prologue->bytes += constant_growth(code);
	/* It stores the fp rather than pushing it. */
	if (starts_with(code, "\x48\x89\x6c\x24"))
		prologue->saved_fp = prologue->bytes - code[4];
	if (starts_with(code, "\x48\x89\xac\x24"))
		prologue->saved_fp = prologue->bytes - signed_word(code + 4);
	if (starts_with(code, "\x48\x89\x2c\x24"))
		prologue->saved_fp = prologue->bytes;
	return moves_sp_otherwise(code) ? 0 : plain_length(code);
}

/* Lets the last instructions be decoded without a test at each byte. */
static const uint8_t *padded(const uint8_t *code, size_t size, uint8_t spare[LONGEST])
{
	if (size >= LONGEST)
		return code;
	memset(spare, 0xcc, LONGEST);
	return memcpy(spare, code, size);
}

struct prologue code_read_prologue(const uint8_t *code, size_t size)
{
	struct prologue prologue = {0};
	uint8_t spare[LONGEST];
	for (size_t length = 1; length && prologue.length < size; prologue.length += length)
		length = take_instruction(
			&prologue, padded(code + prologue.length, size - prologue.length, spare));
	return prologue;
}

size_t code_sets_fp(const uint8_t *code, size_t size)
{
	return size >= 3 && starts_with(code, "\x48\x89\xe5") ? 3 : 0;
}

bool code_may_grow_frame(const uint8_t *code, size_t size)
{
	uint8_t spare[LONGEST];
	for (size_t i = 0; i < size; i++) {
		const uint8_t *at = padded(code + i, size - i, spare);
		if (constant_growth(at) > 8 || moves_sp_otherwise(at))
			return true;
	}
	return false;
}

struct branch code_call_before(const uint8_t code[CODE_CALL_BYTES], uint64_t runtime_addr)
{
	uint8_t spare[LONGEST];
	const uint8_t *end = padded(code, CODE_CALL_BYTES, spare) + CODE_CALL_BYTES;
	struct branch call = {end[-5] == 0xe8 ? runtime_addr + signed_word(end - 4) : 0, false};
	for (const uint8_t *modrm = end - CODE_CALL_BYTES + 1; modrm < end; modrm++)
		call.is_indirect |= modrm[-1] == 0xff && (*modrm & 0x38) == 0x10 &&
				    modrm + operand_length(modrm) == end;
	return call;
}

struct branch code_jump_at(const uint8_t *code, size_t size, uint64_t runtime_addr)
{
	if (size >= 5 && code[0] == 0xe9)
		return (struct branch){runtime_addr + 5 + signed_word(code + 1), false};
	if (size >= 6 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
		return (struct branch){runtime_addr + 6 + signed_word(code + 2), false};
	if (size == 2 && code[0] == 0xeb)
		return (struct branch){runtime_addr + 2 + (int8_t)code[1], false};
	return (struct branch){0, size >= 2 && code[0] == 0xff && (code[1] & 0x38) == 0x20};
}

uint64_t code_stub_slot(const uint8_t code[CODE_STUB_BYTES], uint64_t runtime_addr)
{
	size_t at = starts_with(code, "\xf3\x0f\x1e\xfa") ? 4 : 0;
	at += code[at] == 0xf2;
	return starts_with(code + at, "\xff\x25")
		       ? runtime_addr + at + 6 + signed_word(code + at + 2)
		       : 0;
}

bool code_is_go_root(const uint8_t code[CODE_CALL_BYTES], bool is_last)
{
	bool is_mcall = starts_with(code, "\x58\xe9");
	bool is_morestack = code[0] == 0xe8 && code[5] == 0xc3;
	return is_mcall || is_morestack || (is_last && code[0] == 0xc3);
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct prologue code_read_prologue(const uint8_t *code, size_t size)
{
	return (struct prologue){0};
}

size_t code_sets_fp(const uint8_t *code, size_t size)
{
	return 0;
}

bool code_may_grow_frame(const uint8_t *code, size_t size)
{
	return true;
}

struct branch code_call_before(const uint8_t code[CODE_CALL_BYTES], uint64_t runtime_addr)
{
	return (struct branch){0};
}

struct branch code_jump_at(const uint8_t *code, size_t size, uint64_t runtime_addr)
{
	return (struct branch){0};
}

uint64_t code_stub_slot(const uint8_t code[CODE_STUB_BYTES], uint64_t runtime_addr)
{
	return 0;
}

bool code_is_go_root(const uint8_t code[CODE_CALL_BYTES], bool is_last)
{
	return false;
}
#endif
