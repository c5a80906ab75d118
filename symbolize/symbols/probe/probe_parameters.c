/* Where each parameter is at a function's first instruction, before its prologue has run. */
#include <dwarf.h>

#include "symbols/probe/probe_internal.h"

enum { LARGEST_RETURNED_IN_REGISTERS = 16 };

/* Follows the calling convention along the parameters, for as long as it can be sure. */
struct convention_state {
	const struct calling_convention *convention;
	unsigned integers, floats;
	bool is_sure;
	bool is_fixed; /* others can call the function, so no argument has been dropped */
};

static struct convention_state begin_convention(const struct probe_file *file,
						const struct probe_function *function,
						Dwarf_Die *die)
{
	Dwarf_Die unit;
	Dwarf_Attribute attribute;
	Dwarf_Word custom = DW_CC_normal;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
	bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
		    language == DW_LANG_C11;
	bool is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
		      language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
	dwarf_formudata(dwarf_attr_integrate(die, DW_AT_calling_convention, &attribute), &custom);
	struct value_type result = probe_type_of(die);
	bool has_result_pointer =
		result.is_aggregate && result.size > LARGEST_RETURNED_IN_REGISTERS;
	/* How C++ returns a small class depends on its constructors. */
	bool is_result_clear = !result.is_aggregate || has_result_pointer || is_c;
	return (struct convention_state){
		.convention = file->convention,
		.integers = has_result_pointer,
		.is_sure = (is_c || is_cxx) && is_result_clear && !function->is_clone &&
			   custom == DW_CC_normal,
		.is_fixed = !function->is_local,
	};
}

static struct place next_by_convention(struct convention_state *state, struct value_type type,
				       bool is_kept)
{
	state->floats += type.class == VALUE_FLOAT;
	state->is_sure &= (type.class == VALUE_INTEGER || type.class == VALUE_FLOAT) &&
			  state->floats <= state->convention->float_registers &&
			  (is_kept || state->is_fixed);
	if (!state->is_sure || type.class != VALUE_INTEGER)
		return (struct place){0};
	return argument_place(state->convention, state->integers++);
}

static bool is_argument_register(const struct calling_convention *convention, uint64_t number)
{
	return memchr(convention->arguments, (int)number, convention->argument_registers);
}

static struct place place_of_operations(const Dwarf_Op *ops, size_t count)
{
	uint8_t atom = ops->atom;
	if (count == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		return (struct place){atom - DW_OP_reg0, .kind = PLACE_REGISTER};
	if (count != 2 || ops[1].atom != DW_OP_stack_value)
		return (struct place){0};
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return (struct place){atom - DW_OP_lit0, .kind = PLACE_CONSTANT};
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return (struct place){ops->number, .kind = PLACE_CONSTANT};
	return (struct place){0};
}

static struct place place_in_dwarf(const struct calling_convention *convention, Dwarf_Die *die,
				   uint64_t elf_addr)
{
	Dwarf_Attribute attribute;
	Dwarf_Word constant;
	Dwarf_Op *ops;
	size_t count;
	if (!dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &constant))
		return (struct place){constant, .kind = PLACE_CONSTANT};
	if (dwarf_getlocation_addr(dwarf_attr(die, DW_AT_location, &attribute), elf_addr, &ops,
				   &count, 1) != 1 ||
	    !count)
		return (struct place){0};
	struct place place = place_of_operations(ops, count);
	/* A place given for the whole function need not hold until the prologue has filled it. */
	bool is_list = attribute.form == DW_FORM_sec_offset || attribute.form == DW_FORM_loclistx;
	if (place.kind == PLACE_REGISTER &&
	    (place.number >= convention->register_count ||
	     !(is_list || is_argument_register(convention, place.number))))
		return (struct place){0};
	return place;
}

static bool origin_of(Dwarf_Die *die, Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), origin);
}

static bool find_instance(Dwarf_Die *parent, const Dwarf_Die *declared, Dwarf_Die *instance)
{
	Dwarf_Die origin;
	for (bool more = !dwarf_child(parent, instance); more;
	     more = !dwarf_siblingof(instance, instance))
		if (instance->addr == declared->addr ||
		    (origin_of(instance, &origin) && origin.addr == declared->addr))
			return true;
	return false;
}

static struct probe_parameter read_parameter(struct probe_file *file,
					     struct convention_state *state, Dwarf_Die *declared,
					     Dwarf_Die *instance,
					     const struct probe_function *function)
{
	struct value_type type = probe_type_of(declared);
	struct probe_parameter parameter = {.name = dwarf_diename(declared) ?: "",
					    .type = probe_type_name(&file->pool, declared)};
	bool is_kept = instance && dwarf_hasattr(instance, DW_AT_location);
	struct place usual = next_by_convention(state, type, is_kept);
	struct place place =
		instance ? place_in_dwarf(file->convention, instance, function->elf_addr)
			 : (struct place){0};
	if (is_kept && usual.kind && place.kind != PLACE_REGISTER)
		place = usual;
	if (type.class == VALUE_FLOAT)
		parameter.obstacle = "is a floating-point number, and probes read only integers "
				     "and pointers";
	else if (type.class != VALUE_INTEGER)
		parameter.obstacle = "is no integer or pointer, and probes read only those";
	else if (!place.kind)
		parameter.obstacle = is_kept && !function->is_clone
					     ? "has no known place at the function's entry"
					     : "is optimised out";
	else
		parameter.place = (struct place){place.number, place.kind, (uint8_t)type.size,
						 type.is_signed};
	return parameter;
}

void probe_read_parameters(struct probe_file *file, const struct probe_function *function,
			   Dwarf_Die *die, struct probe_entry *entry)
{
	struct convention_state state = begin_convention(file, function, die);
	/* Only the abstract function lists every parameter, and in the order of the source. */
	Dwarf_Die origin = *die, declared, instance;
	origin_of(die, &origin);
	for (bool more = !dwarf_child(&origin, &declared); more;
	     more = !dwarf_siblingof(&declared, &declared)) {
		state.is_sure &= dwarf_tag(&declared) != DW_TAG_GNU_formal_parameter_pack;
		if (dwarf_tag(&declared) != DW_TAG_formal_parameter)
			continue;
		bool is_there = find_instance(die, &declared, &instance);
		/* GCC declares hidden parameters of constructors that only some variants take. */
		if (!is_there && entry->parameters.count &&
		    dwarf_hasattr(&declared, DW_AT_artificial))
			continue;
		*vector_add(&entry->parameters) = read_parameter(
			file, &state, &declared, is_there ? &instance : NULL, function);
	}
}
