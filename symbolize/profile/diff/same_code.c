#include "profile/diff/same_code.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct code code_of_module(const struct profile_module *module, uint16_t machine)
{
	struct code code = {.machine = machine};
	const char *path = module->status.code_path;
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return code;
	struct stat file;
	if (!fstat(fd, &file) && module->text_size <= (uint64_t)file.st_size) {
		uint8_t *bytes = xmalloc(module->text_size);
		ssize_t size = pread(fd, bytes, module->text_size, (off_t)module->text_offset);
		code.bytes = bytes;
		code.size = size == (ssize_t)module->text_size ? module->text_size : 0;
	}
	close(fd);
	return code;
}

/* Whether a 32-bit distance may start here: after call, jmp, jcc or a rip-relative ModRM byte. */
static bool x86_distance_at(struct code code, size_t at)
{
	if (at == 0 || at + 4 > code.size)
		return false;
	uint8_t before = code.bytes[at - 1];
	return before == 0xe8 || before == 0xe9 || (before & 0xc7) == 0x05 ||
	       (at >= 2 && code.bytes[at - 2] == 0x0f && (before & 0xf0) == 0x80);
}

static bool in_x86_distance(struct code code, size_t at)
{
	for (size_t back = 0; back < 4 && back <= at; back++)
		if (x86_distance_at(code, at - back))
			return true;
	return false;
}

static uint32_t word_at(struct code code, size_t at)
{
	uint32_t word;
	memcpy(&word, code.bytes + at, sizeof word);
	return word;
}

static bool is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

/* The bits of an AArch64 instruction that hold a distance, or an offset into an adrp's page. */
static uint32_t aarch64_distance_bits(struct code code, size_t at)
{
	enum { LOOK_BACK = 16 * 4, REGISTER = 31 };
	uint32_t word = word_at(code, at);
	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return 0x03ffffff;
	if (is_adrp(word))
		return 0x60ffffe0;
	if ((word & 0xffc00000) != 0x91000000 &&
	    (word & 0x3b000000) != 0x39000000) /* add, ldr, str */
		return 0;
	for (size_t back = 4; back <= at && back <= LOOK_BACK; back += 4) {
		uint32_t earlier = word_at(code, at - back);
		if (is_adrp(earlier) && (earlier & REGISTER) == (word >> 5 & REGISTER))
			return 0x003ffc00;
	}
	return 0;
}

/* The bits of this byte that moving code or data may change. */
static uint8_t movable_bits(struct code code, size_t at)
{
	if (code.machine == EM_X86_64)
		return in_x86_distance(code, at) ? 0xff : 0;
	if (code.machine == EM_AARCH64 && (at | 3) < code.size)
		return (uint8_t)(aarch64_distance_bits(code, at & ~(size_t)3) >> 8 * (at & 3));
	return 0;
}

bool same_code(struct code a, struct code b)
{
	if (a.size != b.size || a.machine != b.machine)
		return false;
	for (size_t at = 0; at < a.size; at++) {
		uint8_t differing = a.bytes[at] ^ b.bytes[at];
		if (differing && (differing & ~(movable_bits(a, at) & movable_bits(b, at))))
			return false;
	}
	return true;
}

/* The longest stretch that every twin has byte for byte. */
static struct code longest_fixed_part(struct code code)
{
	struct code longest = {.bytes = code.bytes};
	for (size_t at = 0, start = 0; at < code.size; at++) {
		if (movable_bits(code, at))
			start = at + 1;
		else if (at + 1 - start > longest.size)
			longest = (struct code){code.bytes + start, at + 1 - start, code.machine};
	}
	return longest;
}

bool code_is_unique(struct code function, struct code segment)
{
	enum { SHORTEST_FIXED_PART = 8 };
	struct code fixed = longest_fixed_part(function);
	if (fixed.size < SHORTEST_FIXED_PART)
		return false;
	size_t lead = (size_t)(fixed.bytes - function.bytes);
	const uint8_t *end = segment.bytes + segment.size - (function.size - lead - fixed.size);
	for (const uint8_t *at = segment.bytes + lead;
	     (at = memmem(at, (size_t)(end - at), fixed.bytes, fixed.size)); at++) {
		struct code other = {at - lead, function.size, function.machine};
		if (other.bytes != function.bytes && same_code(function, other))
			return false;
	}
	return true;
}
