#include "symbols/dwarf/dwarf_unit.h"

#include <dwarf.h>

typedef bool range_visitor(uint64_t start, uint64_t end, void *context);

static uint64_t indexed_address(const struct dwarf_unit *unit, uint64_t index)
{
	return span_fixed(unit->addresses, index * unit->address_size, unit->address_size);
}

uint64_t dwarf_unit_number(const struct dwarf_unit *unit, const Dwarf_Attribute *attribute)
{
	struct scanner in = {.at = attribute->valp, .end = unit->end};
	Dwarf_Word value = 0;
	if (!attribute->code)
		return 0;
	if (attribute->form == DW_FORM_implicit_const)
		return dwarf_formudata((Dwarf_Attribute *)attribute, &value) ? 0 : value;
	if (in.at > in.end)
		return 0;
	switch (attribute->form) {
	case DW_FORM_data1:
	case DW_FORM_addrx1:
		return scan_fixed(&in, 1);
	case DW_FORM_data2:
	case DW_FORM_addrx2:
		return scan_fixed(&in, 2);
	case DW_FORM_addrx3:
		return scan_fixed(&in, 3);
	case DW_FORM_data4:
	case DW_FORM_addrx4:
		return scan_fixed(&in, 4);
	case DW_FORM_data8:
		return scan_fixed(&in, 8);
	case DW_FORM_addr:
		return scan_fixed(&in, unit->address_size);
	case DW_FORM_sec_offset:
		return scan_fixed(&in, unit->offset_size);
	case DW_FORM_udata:
	case DW_FORM_sdata:
	case DW_FORM_addrx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
		return scan_uleb(&in);
	default:
		return 0;
	}
}

uint64_t dwarf_unit_property(const struct dwarf_unit *unit, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die = unit->die;
	return dwarf_attr(&die, name, &attribute) ? dwarf_unit_number(unit, &attribute) : 0;
}

static bool is_address_index(unsigned form)
{
	return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static uint64_t address_in(const struct dwarf_unit *unit, const Dwarf_Attribute *attribute)
{
	uint64_t value = dwarf_unit_number(unit, attribute);
	return is_address_index(attribute->form) ? indexed_address(unit, value) : value;
}

static int note_code(Dwarf_Attribute *attribute, void *context)
{
	struct die_code *code = context;
	switch (attribute->code) {
	case DW_AT_low_pc:
		code->low_pc = *attribute;
		break;
	case DW_AT_high_pc:
		code->high_pc = *attribute;
		break;
	case DW_AT_ranges:
		code->ranges = *attribute;
		break;
	case DW_AT_abstract_origin:
		code->origin = *attribute;
		break;
	case DW_AT_call_file:
		code->call_file = *attribute;
		break;
	case DW_AT_call_line:
		code->call_line = *attribute;
		break;
	case DW_AT_declaration:
		return DWARF_CB_ABORT;
	}
	return DWARF_CB_OK;
}

bool read_die_code(Dwarf_Die *die, struct die_code *code)
{
	*code = (struct die_code){0};
	return dwarf_getattrs(die, note_code, code, 0) == 1 &&
	       (code->ranges.code || (code->low_pc.code && code->high_pc.code));
}

bool dwarf_unit_open(struct dwarf_unit *unit, const struct dwarf_file *file, Dwarf_Die *die)
{
	*unit = (struct dwarf_unit){.file = file, .die = *die};
	const struct dwarf_sections *sections = &file->sections;
	Dwarf_Off next, start = dwarf_dieoffset(die) - dwarf_cuoffset(die);
	if (dwarf_next_unit(file->dwarf, start, &next, NULL, &unit->version, NULL,
			    &unit->address_size, &unit->offset_size, NULL, NULL) ||
	    next > sections->info.size ||
	    (uintptr_t)die->addr - (uintptr_t)sections->info.data >= next ||
	    (unit->address_size != 4 && unit->address_size != 8))
		return false;
	unit->end = sections->info.data + next;
	bool is_v5 = unit->version >= 5;
	unit->addresses =
		span_from(sections->addr,
			  dwarf_unit_property(unit, is_v5 ? DW_AT_addr_base : DW_AT_GNU_addr_base));
	unit->range_lists = is_v5 ? sections->rnglists : sections->ranges;
	unit->range_table = dwarf_unit_property(unit, DW_AT_rnglists_base);
	Dwarf_Attribute low_pc;
	if (dwarf_attr(die, DW_AT_low_pc, &low_pc))
		unit->base_address = address_in(unit, &low_pc);
	return true;
}

static void visit_v4_list(const struct dwarf_unit *unit, struct scanner in, range_visitor *visit,
			  void *context)
{
	uint64_t base = unit->base_address,
		 selects_base = UINT64_MAX >> (64 - 8 * unit->address_size);
	for (;;) {
		uint64_t start = scan_fixed(&in, unit->address_size);
		uint64_t end = scan_fixed(&in, unit->address_size);
		if (start == selects_base) {
			base = end;
			start = end = 0;
		} else if (in.failed || (!start && !end)) {
			return;
		}
		if (!visit(base + start, base + end, context))
			return;
	}
}

static void visit_v5_list(const struct dwarf_unit *unit, struct scanner in, range_visitor *visit,
			  void *context)
{
	uint64_t base = unit->base_address, start, end;
	do {
		switch (scan_fixed(&in, 1)) {
		case DW_RLE_base_addressx:
			start = end = base = indexed_address(unit, scan_uleb(&in));
			break;
		case DW_RLE_base_address:
			start = end = base = scan_fixed(&in, unit->address_size);
			break;
		case DW_RLE_startx_endx:
			start = indexed_address(unit, scan_uleb(&in));
			end = indexed_address(unit, scan_uleb(&in));
			break;
		case DW_RLE_startx_length:
			start = indexed_address(unit, scan_uleb(&in));
			end = start + scan_uleb(&in);
			break;
		case DW_RLE_offset_pair:
			start = base + scan_uleb(&in);
			end = base + scan_uleb(&in);
			break;
		case DW_RLE_start_end:
			start = scan_fixed(&in, unit->address_size);
			end = scan_fixed(&in, unit->address_size);
			break;
		case DW_RLE_start_length:
			start = scan_fixed(&in, unit->address_size);
			end = start + scan_uleb(&in);
			break;
		default:
			return;
		}
	} while (!in.failed && visit(start, end, context));
}

void visit_ranges(const struct dwarf_unit *unit, const struct die_code *code, range_visitor *visit,
		  void *context)
{
	if (!code->ranges.code) {
		uint64_t start = address_in(unit, &code->low_pc),
			 end = address_in(unit, &code->high_pc);
		bool is_size =
			code->high_pc.form != DW_FORM_addr && !is_address_index(code->high_pc.form);
		visit(start, is_size ? start + end : end, context);
		return;
	}
	uint64_t offset = dwarf_unit_number(unit, &code->ranges);
	if (code->ranges.form == DW_FORM_rnglistx)
		offset = unit->range_table +
			 span_fixed(unit->range_lists,
				    unit->range_table + offset * unit->offset_size,
				    unit->offset_size);
	(unit->version >= 5 ? visit_v5_list : visit_v4_list)(
		unit, scanner_at(unit->range_lists, offset), visit, context);
}
