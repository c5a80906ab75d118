/* As much of DWARF's types as passing and showing a value needs. */
#include <dwarf.h>

#include "symbols/probe/probe_internal.h"

enum { MAX_TYPE_DEPTH = 16 };

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static struct value_type base_type(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = DW_ATE_unsigned;
	dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
	int size = dwarf_bytesize(type);
	if (size < 1 || size > 8 || encoding == DW_ATE_complex_float)
		return (struct value_type){.class = VALUE_OTHER};
	bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_decimal_float;
	return (struct value_type){is_float ? VALUE_FLOAT : VALUE_INTEGER, (uint64_t)size,
				   .is_signed = encoding == DW_ATE_signed ||
						encoding == DW_ATE_signed_char};
}

struct value_type probe_type_of(Dwarf_Die *die)
{
	Dwarf_Die type, underlying;
	Dwarf_Word size = 0;
	if (!type_of(die, &type) || dwarf_peel_type(&type, &type))
		return (struct value_type){.class = VALUE_NONE};
	switch (dwarf_tag(&type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return (struct value_type){VALUE_INTEGER, .size = 8};
	case DW_TAG_enumeration_type:
		if (type_of(&type, &underlying) && !dwarf_peel_type(&underlying, &underlying))
			return base_type(&underlying);
		return base_type(&type);
	case DW_TAG_base_type:
		return base_type(&type);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		dwarf_aggregate_size(&type, &size);
		return (struct value_type){VALUE_OTHER, size, .is_aggregate = true};
	default:
		return (struct value_type){.class = VALUE_OTHER};
	}
}

static const char *type_name(struct pool *pool, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die type;
	if (!type_of(die, &type))
		return "void";
	int tag = dwarf_tag(&type);
	if (dwarf_diename(&type))
		return dwarf_diename(&type);
	if (tag == DW_TAG_subroutine_type)
		return "function";
	if (depth == MAX_TYPE_DEPTH || !(dwarf_hasattr(&type, DW_AT_type) ||
					 tag == DW_TAG_pointer_type || tag == DW_TAG_const_type))
		return "{...}";
	const char *inner = type_name(pool, &type, depth + 1);
	bool is_pointer = *inner && inner[strlen(inner) - 1] == '*';
	switch (tag) {
	case DW_TAG_pointer_type:
		return pool_format(pool, "%s%s", inner, is_pointer ? "*" : " *");
	case DW_TAG_reference_type:
		return pool_format(pool, "%s &", inner);
	case DW_TAG_rvalue_reference_type:
		return pool_format(pool, "%s &&", inner);
	case DW_TAG_const_type:
		return is_pointer ? inner : pool_format(pool, "const %s", inner);
	default:
		return inner;
	}
}

const char *probe_type_name(struct pool *pool, Dwarf_Die *die)
{
	return type_name(pool, die, 0);
}
