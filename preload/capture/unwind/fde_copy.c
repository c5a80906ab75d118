#include "capture/unwind/fde_copy.h"

#include <string.h>

#include "abi/varint.h"

/*
 * TABLE is the table's address, its number of rows, and the base of their offsets. All rows lead
 * to the one FDE. The copy starts with the offset of that FDE, and then the CIE.
 */
enum { TABLE = 256, COPY = 4096, CIE_OFFSET = 8, HEADER_BYTES = 128 };

_Static_assert(COPY + LIBUNWIND_SCRATCH_BYTES <= 64 << 10, "below the usual vm.mmap_min_addr");

static uint8_t *put(uint8_t *out, uint64_t value, size_t size)
{
	return (uint8_t *)memcpy(out, &value, size) + size;
}

static uint8_t *put_signed(uint8_t *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value & 0x7f;
	return out;
}

/*
 * Ends the entry that starts at entry. libunwind before 1.7 rejects DW_CFA_AARCH64_negate_ra_state.
 * We strip every return address, signed or not, so that may as well be DW_CFA_nop.
 */
static uint8_t *put_instructions(uint8_t *entry, uint8_t *out, const uint8_t *at,
				 const uint8_t *end)
{
	enum { NOP, NEGATE_RA_STATE = 0x2d };
	uint8_t *stop = (uint8_t *)memcpy(out, at, end - at) + (end - at);
	for (; out < stop; out = (uint8_t *)cfi_skip(out, stop))
		if (*out == NEGATE_RA_STATE)
			*out = NOP;
	put(entry, stop - entry - 4, 4);
	return stop;
}

bool fde_copy_make(const struct libunwind *library, const struct cfi_function *function)
{
	enum { VERSION = 1 };
	const struct cfi_instructions *all = &function->instructions;
	if (all->common_end - all->common_start + (all->end - all->start) >
		    LIBUNWIND_SCRATCH_BYTES - HEADER_BYTES ||
	    all->return_column > UINT8_MAX)
		return false;
	uint8_t *cie = library->scratch + CIE_OFFSET, *out = put(cie + 4, 0, 4);
	out = put(out, VERSION, 2); /* and an empty augmentation */
	out = put_signed(varint_put(out, all->code_unit), all->data_unit);
	out = put(out, all->return_column, 1);
	uint8_t *fde = put_instructions(cie, out, all->common_start, all->common_end);
	/* libunwind reads whole aligned words, and takes a field from just one. */
	for (; (fde - cie) % 8; fde++) {
		*fde = 0;
		put(cie, fde + 1 - cie - 4, 4);
	}
	out = put(fde + 4, fde + 4 - cie, 4);
	out = put(put(out, 0, 8), COPY, 8);
	put_instructions(fde, out, all->start, all->end);
	put(library->scratch, fde - library->scratch, 8);
	return true;
}

int fde_copy_describe(const struct libunwind *library, const struct cfi_function *function,
		      unw_proc_info_t *info, int need_unwind_info, void *argument)
{
	/* After the format come a name or a load offset, and then the table's fields in some order.
	 */
	struct {
		uint64_t next, previous, start_ip, end_ip, global_pointer;
		int32_t format;
		uint64_t rest[6];
	} table = {.end_ip = COPY,
		   .format = UNW_INFO_FORMAT_REMOTE_TABLE,
		   .rest = {0, TABLE, TABLE, TABLE, TABLE}};
	int result = library->search_table(library->space, TABLE, &table, info, need_unwind_info,
					   argument);
	info->start_ip = function->code.start;
	info->end_ip = function->code.end;
	return result;
}

bool fde_copy_read(const struct libunwind *library, uint64_t address, uint64_t *value)
{
	if (address < TABLE || address > COPY + LIBUNWIND_SCRATCH_BYTES - sizeof *value)
		return false;
	memcpy(value, library->scratch + (address < COPY ? 0 : address - COPY), sizeof *value);
	if (address < COPY)
		*value = (COPY + *value - TABLE) << 32;
	return true;
}
