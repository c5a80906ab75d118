/* Answers the recorder, which has symbol tables but cannot read DWARF. */
#include <stdio.h>

#include "symbols/probe/probe_internal.h"

/* Frees the error. Only the first note is kept. */
static void add_note(struct probe_answer *answer, const char *value, struct error *error)
{
	if (!*answer->note)
		snprintf(answer->note, sizeof answer->note, "%s%s%s; %s", value ?: "",
			 value ? " is left out: " : "", error->message, error->remedy);
	error_free(error);
}

static struct error *no_such_parameter(const struct probe_function *function,
				       const struct probe_entry *entry)
{
	AUTO_FREE char *names = xstrdup(entry->parameters.count ? "it has" : "it has none");
	for (size_t i = 0; i < entry->parameters.count; i++) {
		AUTO_FREE char *earlier = names;
		names = xformat("%s%s %s", earlier, i ? "," : "", entry->parameters.at[i].name);
	}
	return error_with_remedy(names, "%s has no such parameter", function->name);
}

static struct error *place_variable(const struct probe_function *function,
				    const struct probe_entry *entry,
				    const struct probe_value *value, struct place *place)
{
	for (size_t i = 0; i < entry->parameters.count; i++) {
		const struct probe_parameter *parameter = &entry->parameters.at[i];
		if (strcmp(parameter->name, value->variable) != 0)
			continue;
		if (parameter->obstacle)
			return error_with_remedy("psym probe --vars shows what can be read",
						 "in %s it %s", function->name,
						 parameter->obstacle);
		*place = parameter->place;
		if (value->place.size) {
			place->size =
				value->place.size < place->size ? value->place.size : place->size;
			place->is_signed = value->place.is_signed;
		}
		return NULL;
	}
	return no_such_parameter(function, entry);
}

static void place_values(const struct probe_spec *spec, const struct probe_function *function,
			 const struct probe_entry *entry, const struct error *no_entry,
			 struct probe_site *site, struct probe_answer *answer)
{
	bool is_rearranged = function->is_clone && strcmp(function->name, spec->function) != 0 &&
			     strcmp(function->symbol, spec->function) != 0;
	for (size_t i = 0; i < spec->value_count; i++) {
		const struct probe_value *value = &spec->values[i];
		struct error *error = NULL;
		if (*value->variable && no_entry)
			error = error_with_remedy(no_entry->remedy, "%s", no_entry->message);
		else if (*value->variable)
			error = place_variable(function, entry, value, &site->places[i]);
		else if (is_rearranged)
			error = error_with_remedy("name the parameter, or probe that very name",
						  "the compiler rearranged the arguments of %s",
						  function->name);
		if (!error)
			continue;
		site->places[i].kind = PLACE_UNKNOWN;
		add_note(answer, value->name, error);
	}
}

void probe_file_answer(struct probe_file *file, const struct probe_spec *spec,
		       struct probe_answer *answer)
{
	*answer = (struct probe_answer){.magic = PROBE_ANSWER_MAGIC};
	probe_functions functions = probe_file_functions(file, spec->function);
	for (size_t i = 0; i < functions.count; i++) {
		const struct probe_function *function = &functions.at[i];
		struct probe_site *site =
			probe_answer_add(answer, spec, function->elf_addr, function->is_ifunc);
		if (!site)
			continue;
		struct probe_entry entry;
		struct error *no_entry = probe_file_entry(file, function, &entry);
		place_values(spec, function, &entry, no_entry, site, answer);
		if (entry.inlined_count)
			add_note(answer, NULL,
				 error_with_remedy("-fno-inline brings them back",
						   "%s is also inlined at %zu place%s, whose calls "
						   "are missed",
						   spec->function, entry.inlined_count,
						   entry.inlined_count == 1 ? "" : "s"));
		error_free(no_entry);
		vector_free(&entry.parameters);
	}
	struct error *inlined =
		functions.count ? NULL : probe_file_only_inlined(file, spec->function);
	if (inlined)
		add_note(answer, NULL, inlined);
	vector_free(&functions);
}
