/* A compilation unit, and the addresses that its DIEs cover. */
#pragma once
#include "symbols/dwarf/dwarf_file.h"

struct dwarf_unit {
	const struct dwarf_file *file; /* of die; for a split unit, its .dwo or .dwp */
	Dwarf_Die die;
	const uint8_t *end;
	uint16_t version;
	uint8_t address_size, offset_size;
	uint64_t base_address;
	struct byte_span addresses;   /* its part of .debug_addr */
	struct byte_span range_lists; /* .debug_ranges or .debug_rnglists */
	uint64_t range_table;	      /* the offset in that of the table for DW_FORM_rnglistx */
};

/* What a DIE says of its code. An attribute that it lacks has code 0. */
struct die_code {
	Dwarf_Attribute low_pc, high_pc, ranges, origin, call_file, call_line;
};

/* Describes the unit whose top DIE is die. */
bool dwarf_unit_open(struct dwarf_unit *unit, const struct dwarf_file *file, Dwarf_Die *die);

/* The constant or offset in an attribute of the unit; 0 if there is none. */
uint64_t dwarf_unit_number(const struct dwarf_unit *unit, const Dwarf_Attribute *attribute);

/* The same for an attribute of the top DIE, by its DW_AT_* name. */
uint64_t dwarf_unit_property(const struct dwarf_unit *unit, unsigned name);

/* Returns false if the DIE has no addresses. */
bool read_die_code(Dwarf_Die *die, struct die_code *code);

/*
 * Calls visit for each range [start, end) until it returns false. Unlike dwarf_ranges, it works on
 * a split unit that libdw did not find by itself.
 */
void visit_ranges(const struct dwarf_unit *unit, const struct die_code *code,
		  bool (*visit)(uint64_t start, uint64_t end, void *context), void *context);
