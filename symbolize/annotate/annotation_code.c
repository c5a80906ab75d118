#include <string.h>
#include <sys/param.h>

#include "annotate/annotation_parts.h"

/* The profile knows only sampled addresses, so instructions and targets are named anew. */
struct names {
	VECTOR(uint64_t) addresses;
	struct resolved_address *answers;
};

static struct names name_code(struct symbolizer *symbolizer, const struct profile_module *module,
			      const machine_code *codes, size_t count)
{
	struct names names = {0};
	for (const machine_code *code = codes; code < codes + count; code++)
		for (size_t i = 0; i < code->count; i++) {
			*vector_add(&names.addresses) = code->at[i].elf_addr;
			*vector_add(&names.addresses) = code->at[i].target;
		}
	if (!names.addresses.count)
		return names;
	uint64_t *addresses = names.addresses.at;
	size_t distinct = sort_addresses(addresses, names.addresses.count);
	names.addresses.count = distinct;
	names.answers = xcalloc(distinct, sizeof *names.answers);
	struct module_status status;
	symbolizer_resolve(symbolizer, &module->identity, addresses, distinct, names.answers,
			   &status);
	return names;
}

static const struct resolved_address *answer_for(const struct names *names, uint64_t elf_addr)
{
	return &names->answers[find_address(names->addresses.at, names->addresses.count, elf_addr)];
}

static const char *target_name(const struct machine_instruction *instruction,
			       const struct code_region *region, const struct names *names)
{
	uint64_t elf_addr = instruction->target;
	if (!elf_addr || (elf_addr > region->start && elf_addr - region->start < region->size))
		return NULL;
	const struct resolved_address *target = answer_for(names, elf_addr);
	if (target->frame_count && target->function_start == elf_addr &&
	    (target->named || !instruction->symbol))
		return target->frames[target->frame_count - 1].function;
	return instruction->symbol;
}

/* The annotated function among the frames at one address; NULL if it is not there. */
static const struct source_frame *own_frame(const struct annotation *annotation,
					    const struct code_region *region,
					    const struct resolved_address *answer)
{
	for (uint32_t i = 0; i < answer->frame_count; i++)
		if (!strcmp(answer->frames[i].function, annotation->function->name) ||
		    (!region->host && i + 1 == answer->frame_count))
			return &answer->frames[i];
	return NULL;
}

static void fill_region(struct annotation *annotation, struct code_region *region,
			const machine_code *code, const struct names *names)
{
	struct code_region sampled = *region;
	memset(&region->instructions, 0, sizeof region->instructions);
	size_t next_sample = 0;
	for (size_t i = 0; i < code->count; i++) {
		const struct resolved_address *answer = answer_for(names, code->at[i].elf_addr);
		const struct source_frame *own = own_frame(annotation, region, answer);
		struct annotated_instruction row = {.place.source = PROFILE_NONE};
		bool was_sampled = false;
		uint64_t end = i + 1 < code->count ? code->at[i + 1].elf_addr : UINT64_MAX;
		for (; next_sample < sampled.instructions.count &&
		       sampled.instructions.at[next_sample].address < end;
		     was_sampled = true)
			row = sampled.instructions.at[next_sample++];
		if (region->host && !own && !was_sampled)
			continue;
		if (own && own->line)
			row.place = annotation_place(annotation, own->file, own->line);
		if (own && own != answer->frames)
			row.inlined = intern(&annotation->strings, answer->frames[0].function);
		row.text = intern(&annotation->strings, code->at[i].text);
		row.target = intern(&annotation->strings, target_name(&code->at[i], region, names));
		row.address = code->at[i].elf_addr;
		*vector_add(&region->instructions) = row;
	}
	vector_free(&sampled.instructions);
}

static struct error *why_no_code(const struct annotation *annotation)
{
	const struct profile_module *module = annotation->module;
	if (!module && annotation->function->language == LOG_LANGUAGE_JAVASCRIPT)
		return error_with_remedy(
			"record again with node --perf-prof, which gives the lines of optimised code; Node 20 garbles them",
			"%s was generated at run time, and its lines were not recorded",
			annotation->function->name);
	if (!module)
		return error_with_remedy(
			"psym report --callers, given the same name, shows who calls it",
			"%s was generated at run time: neither its instructions "
			"nor their lines were recorded",
			annotation->function->name);
	if (module->status.code_path)
		return NULL;
	return error_with_remedy("pass a folder that holds the recorded build with --symfs",
				 "no instructions: %s has been rebuilt, moved or removed",
				 module->identity.path);
}

static struct error *read_code(const struct annotation *annotation,
			       const struct disassembler *disassembler, machine_code *codes,
			       size_t count)
{
	struct error *error = why_no_code(annotation);
	for (size_t i = 0; i < count && !error; i++) {
		const struct code_region *region = &annotation->regions.at[i];
		if (region->size)
			error = disassemble(disassembler, annotation->module->status.code_path,
					    region->start, region->size, &codes[i]);
		else if (count == 1)
			error = error_with_remedy(
				"pass its debug file with --debug-dir",
				"no instructions: %s does not say where %s starts",
				annotation->module->name, annotation->function->name);
	}
	return error;
}

void annotation_disassemble(struct annotation *annotation, const struct annotation_options *options)
{
	size_t count = MIN(annotation->regions.count, options->disassembled_regions);
	if (!count && annotation->module)
		return;
	AUTO_FREE machine_code *codes = xcalloc(count, sizeof *codes);
	struct error *error = read_code(annotation, &options->disassembler, codes, count);
	if (error)
		*vector_add(&annotation->warnings) = error;
	struct symbolizer *symbolizer = symbolizer_new(&options->symbols);
	struct names names = name_code(symbolizer, annotation->module, codes, count);
	for (size_t i = 0; i < count; i++) {
		if (codes[i].count && names.answers)
			fill_region(annotation, &annotation->regions.at[i], &codes[i], &names);
		machine_code_free(&codes[i]);
	}
	vector_free(&names.addresses);
	free(names.answers);
	symbolizer_free(symbolizer);
}

size_t region_find(const struct code_region *region, uint64_t address)
{
	size_t low = 0, high = region->instructions.count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (region->instructions.at[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return low;
}
