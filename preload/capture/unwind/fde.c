#include "capture/unwind/fde.h"

#include <string.h>

#include "abi/varint.h"
#include "base/util.h"

/* DWARF's DW_EH_PE_*: a format in the low bits, and above them what the value is relative to. */
enum {
	ABSPTR,
	ULEB128,
	UDATA2,
	UDATA4,
	UDATA8,
	SIGNED = 0x08,
	FORMAT_BITS = 0x0f,
	PC_RELATIVE = 0x10,
	DATA_RELATIVE = 0x30,
};

/* After a read past the end, at is NULL and all reads give 0. */
struct cursor {
	const uint8_t *at, *end;
};

static const uint8_t *take(struct cursor *in, uint64_t size)
{
	const uint8_t *bytes = in->at && size <= (uint64_t)(in->end - in->at) ? in->at : NULL;
	in->at = bytes ? bytes + size : NULL;
	return bytes;
}

static uint64_t read_fixed(struct cursor *in, size_t size)
{
	const uint8_t *bytes = take(in, size);
	uint64_t value = 0;
	while (bytes && size--)
		value = value << 8 | bytes[size];
	return value;
}

static uint64_t read_number(struct cursor *in, unsigned format)
{
	const uint8_t *start = in->at;
	unsigned width = format & ~SIGNED;
	uint64_t value = 0;
	if (width != ULEB128 && width <= UDATA8)
		value = read_fixed(in, width == ABSPTR ? 8 : 1 << (width - 1));
	else if (width > UDATA8 || (start && !varint_get(&in->at, in->end, &value)))
		in->at = NULL;
	if (!in->at)
		return 0;
	size_t bits = (in->at - start) * (width == ULEB128 ? 7 : 8);
	return format & SIGNED && bits < 64 && value >> (bits - 1) ? value | ~0ull << bits : value;
}

/* The entry's body, which starts with its id. Nobody writes the 64-bit format for CFI. */
static struct cursor open_entry(const struct cfi_section *section, const uint8_t *at)
{
	struct cursor in = {at, section->end};
	uint64_t length = read_fixed(&in, 4);
	const uint8_t *body = take(&in, length);
	return (struct cursor){body, in.at};
}

struct cie {
	unsigned address_encoding;
	bool has_augmentation_data;
};

static bool read_augmentation(struct cursor *in, const char *letters, struct cie *cie,
			      struct cfi_function *function)
{
	if (!(cie->has_augmentation_data = *letters == 'z'))
		return !*letters;
	uint64_t size = read_number(in, ULEB128);
	struct cursor data = {take(in, size), NULL};
	data.end = in->at;
	while (*++letters) {
		if (*letters == 'R')
			cie->address_encoding = read_fixed(&data, 1);
		else if (*letters == 'P')
			read_number(&data, read_fixed(&data, 1) & FORMAT_BITS);
		else if (*letters == 'L')
			take(&data, 1);
		else if (*letters == 'S')
			function->is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') /* AArch64's key B and tagged frames */
			return false;
	}
	return data.at;
}

static bool read_cie(const struct cfi_section *section, const uint8_t *at, struct cie *cie,
		     struct cfi_function *function)
{
	struct cfi_instructions *instructions = &function->instructions;
	struct cursor in = open_entry(section, at);
	uint64_t id = read_fixed(&in, 4), version = read_fixed(&in, 1);
	const char *augmentation = (const char *)in.at;
	while (read_fixed(&in, 1)) {
	}
	if (version == 4)
		take(&in, 2); /* the sizes of an address and a segment selector */
	instructions->code_unit = read_number(&in, ULEB128);
	instructions->data_unit = read_number(&in, ULEB128 | SIGNED);
	instructions->return_column = version == 1 ? read_fixed(&in, 1) : read_number(&in, ULEB128);
	if (!in.at || id != (section->is_debug ? UINT32_MAX : 0) ||
	    (version != 1 && version != 3 && version != 4) ||
	    !read_augmentation(&in, augmentation, cie, function))
		return false;
	instructions->common_start = in.at;
	instructions->common_end = in.end;
	return true;
}

bool fde_read(const struct cfi_section *section, const uint8_t *at, struct cfi_function *function)
{
	struct cursor in = open_entry(section, at);
	struct cie cie = {ABSPTR, false};
	const uint8_t *body = in.at;
	uint64_t id = read_fixed(&in, 4);
	function->is_signal_frame = false;
	if (!in.at)
		return false;
	uint64_t cie_offset = section->is_debug ? id : body - section->start - id;
	if (cie_offset >= (uint64_t)(section->end - section->start) ||
	    !read_cie(section, section->start + cie_offset, &cie, function))
		return false;
	unsigned format = cie.address_encoding & FORMAT_BITS, base = cie.address_encoding - format;
	uint64_t start = base == PC_RELATIVE ? section->runtime_addr + (in.at - section->start) : 0;
	start += read_number(&in, format) + (section->is_debug ? section->runtime_addr : 0);
	function->code = (struct code_span){start, start + read_number(&in, format)};
	if (cie.has_augmentation_data)
		take(&in, read_number(&in, ULEB128));
	function->instructions.start = in.at;
	function->instructions.end = in.end;
	return in.at && (!base || base == PC_RELATIVE);
}

struct eh_frame_header {
	uint8_t version, pointer_encoding, count_encoding, table_encoding;
	int32_t eh_frame;
	uint32_t count;
	struct {
		int32_t start, fde;
	} rows[];
};

/* NULL unless it has a table. */
static const struct eh_frame_header *header_of(const struct module *module)
{
	enum { VERSION = 1 };
	const struct eh_frame_header *header =
		(const void *)module_bytes(module, module->frame_table, sizeof *header);
	if (!header || header->version != VERSION || (header->pointer_encoding & 7) != UDATA4 ||
	    header->count_encoding != UDATA4 ||
	    header->table_encoding != (DATA_RELATIVE | SIGNED | UDATA4) || !header->count ||
	    !module_bytes(module, module->frame_table,
			  sizeof *header + header->count * sizeof *header->rows))
		return NULL;
	return header;
}

bool fde_has_table(const struct module *module)
{
	return header_of(module);
}

struct code_span fde_listed_entries(const struct module *module)
{
	const struct eh_frame_header *header = header_of(module);
	if (!header || (header->pointer_encoding & ~FORMAT_BITS) != PC_RELATIVE)
		return (struct code_span){0};
	uint64_t start =
		module->frame_table + offsetof(struct eh_frame_header, eh_frame) + header->eh_frame;
	uint64_t last = start;
	uint32_t length;
	for (size_t i = 0; i < header->count; i++)
		last = MAX(last, module->frame_table + header->rows[i].fde);
	const uint8_t *bytes = module_bytes(module, last, sizeof length);
	if (!bytes)
		return (struct code_span){0};
	memcpy(&length, bytes, sizeof length);
	return (struct code_span){start, last + sizeof length + length};
}

/* The runtime_addr of the last FDE in .eh_frame_hdr that starts no later than the address, or 0. */
static uint64_t search_header(const struct module *module, uint64_t runtime_addr)
{
	const struct eh_frame_header *header = header_of(module);
	if (!header)
		return 0;
	size_t low = 0;
	for (size_t high = header->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (module->frame_table + header->rows[middle].start > runtime_addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low ? module->frame_table + header->rows[low - 1].fde : 0;
}

static bool read_by_header(const struct module *module, uint64_t runtime_addr,
			   struct cfi_function *function)
{
	uint64_t fde = search_header(module, runtime_addr);
	const uint8_t *at = fde ? module_bytes(module, fde, 1) : NULL;
	if (!at)
		return false;
	const struct module_load *load = module_load_at(module, fde);
	struct cfi_section section = {load->bytes, load->bytes + load->byte_count,
				      module->bias + load->elf_addr, false};
	return fde_read(&section, at, function);
}

struct cfi_section fde_index_section(const struct fde_index *index, const struct module *module,
				     bool is_debug)
{
	if (is_debug)
		return (struct cfi_section){index->debug_frame,
					    index->debug_frame + index->debug_frame_size,
					    module->bias, true};
	return (struct cfi_section){index->eh_frame, index->eh_frame + index->eh_frame_size,
				    index->eh_frame_addr, false};
}

static bool read_by_index(const struct module *module, uint64_t runtime_addr,
			  struct cfi_function *function)
{
	const struct fde_index *index = module->fde_index;
	size_t low = 0;
	for (size_t high = index ? index->count : 0; low < high;) {
		size_t middle = (low + high) / 2;
		if (index->rows[middle].start > runtime_addr)
			high = middle;
		else
			low = middle + 1;
	}
	if (!low)
		return false;
	const struct fde_row *row = &index->rows[low - 1];
	struct cfi_section section = fde_index_section(index, module, row->is_debug);
	return fde_read(&section, section.start + row->offset, function);
}

static bool covers(const struct cfi_function *function, uint64_t runtime_addr)
{
	return runtime_addr >= function->code.start && runtime_addr < function->code.end;
}

bool fde_find(const struct module *module, uint64_t runtime_addr, struct cfi_function *function)
{
	return (read_by_header(module, runtime_addr, function) && covers(function, runtime_addr)) ||
	       (read_by_index(module, runtime_addr, function) && covers(function, runtime_addr));
}
