/* The syntax of PSAMP_PROBE, and the answer to "where in this file is that function?". */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MAX_BREAKPOINTS = 4,
	MAX_PROBE_VALUES = 8,
	MAX_PROBE_TEXT = 512,
	VALUE_NAME_SIZE = 56,
};

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_REGISTER, /* number is DWARF's */
	PLACE_STACK,	/* number is the offset from the stack pointer */
	PLACE_CONSTANT,
};

/* Where a value is at a function's first instruction. */
struct place {
	uint64_t number;
	uint8_t kind; /* enum place_kind */
	uint8_t size; /* in bytes */
	bool is_signed;
};

struct probe_value {
	char name[VALUE_NAME_SIZE];
	char variable[VALUE_NAME_SIZE]; /* a parameter's name in DWARF, or "" */
	struct place place;		/* for a variable only a type, if one was given */
};

struct probe_spec {
	char text[MAX_PROBE_TEXT];
	char function[MAX_PROBE_TEXT];
	char file[MAX_PROBE_TEXT]; /* how its base name starts; "" for any */
	struct probe_value values[MAX_PROBE_VALUES];
	size_t value_count;
};

/* How a processor passes arguments (probes_arch.c). */
struct calling_convention {
	const char *const *register_names; /* by DWARF's number: comma lists, the usual one first */
	unsigned register_count;
	unsigned argument_registers, float_registers;
	uint8_t arguments[8];
	unsigned first_stack_offset;
};

/* NULL for a processor on which probes do not work. */
const struct calling_convention *calling_convention_of(uint16_t machine);

/* The place of the nth integer argument, from 0. */
struct place argument_place(const struct calling_convention *convention, unsigned nth);

/* Whether a list of probes has another. Advances *list to it. */
bool probe_list_has_more(const char **list);

/* Parses the next probe and advances *list. Returns NULL, or what is wrong and what to write. */
const char *probe_parse(const char **list, const struct calling_convention *convention,
			struct probe_spec *spec);

/*
 * What `psym probe --for-recorder` writes. Without sites, a note says why the function cannot be
 * probed, and no note that it is not in the file. With sites, a note says what falls short.
 */
struct probe_answer {
	uint64_t magic;
	uint64_t site_count;
	struct probe_site {
		uint64_t elf_addr;
		bool is_ifunc;
		struct place places[MAX_PROBE_VALUES];
	} sites[MAX_BREAKPOINTS + 1]; /* one more, so that too many can be told */
	char note[400];
};

#define PROBE_ANSWER_MAGIC 0x3165626f72707370ull /* changes with the layout */

/* Adds a site with the places that spec gives. NULL if it is there already or there is no room. */
struct probe_site *probe_answer_add(struct probe_answer *answer, const struct probe_spec *spec,
				    uint64_t elf_addr, bool is_ifunc);
