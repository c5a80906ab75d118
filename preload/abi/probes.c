#include "abi/probes.h"

#include <string.h>

#include "abi/settings.h"

enum { MAX_ARGUMENT = 32 };

struct word {
	const char *start, *end;
};

static size_t length_of(struct word word)
{
	return (size_t)(word.end - word.start);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\n';
}

static bool starts_with(struct word word, const char *prefix)
{
	return length_of(word) >= strlen(prefix) && !memcmp(word.start, prefix, strlen(prefix));
}

static bool ends_with(struct word word, const char *suffix)
{
	return length_of(word) >= strlen(suffix) &&
	       !memcmp(word.end - strlen(suffix), suffix, strlen(suffix));
}

/* A C++ name has blanks in brackets, after "operator" and before a final "const". */
static struct word next_word(struct word *rest)
{
	while (rest->start < rest->end && is_blank(*rest->start))
		rest->start++;
	struct word word = {rest->start, rest->start};
	for (int depth = 0; word.end < rest->end; word.end++) {
		bool is_operator = ends_with(word, "operator") || ends_with(word, "operator<");
		bool is_const = ends_with(word, ")") &&
				starts_with((struct word){word.end, rest->end}, " const");
		if (is_blank(*word.end) && !depth && !is_operator && !is_const)
			break;
		depth += *word.end == '(' || (*word.end == '<' && !is_operator);
		depth -= depth && (*word.end == ')' || *word.end == '>');
	}
	rest->start = word.end;
	return word;
}

/* Cuts word at the first mark and returns what followed; its start is NULL if there is no mark. */
static struct word split_at(struct word *word, char mark)
{
	for (struct word after = *word; after.start < after.end;)
		if (*after.start++ == mark) {
			word->end = after.start - 1;
			return after;
		}
	return (struct word){0};
}

static bool copy_word(char *to, size_t size, struct word word)
{
	size_t length = length_of(word) < size ? length_of(word) : size - 1;
	memcpy(to, word.start, length);
	to[length] = 0;
	return length && length == length_of(word);
}

struct place argument_place(const struct calling_convention *convention, unsigned nth)
{
	if (nth < convention->argument_registers)
		return (struct place){convention->arguments[nth], PLACE_REGISTER, 8, false};
	uint64_t slot = nth - convention->argument_registers;
	return (struct place){convention->first_stack_offset + 8 * slot, PLACE_STACK, 8, false};
}

static const char *parse_argument(struct word word, const struct calling_convention *convention,
				  struct place *place)
{
	unsigned number = 0;
	const char *at = starts_with(word, "$arg") ? word.start + strlen("$arg") : word.start;
	for (; at < word.end && *at >= '0' && *at <= '9' && number <= MAX_ARGUMENT; at++)
		number = 10 * number + (unsigned)(*at - '0');
	if (at < word.end || !number || number > MAX_ARGUMENT)
		return "a value with $ is an argument, from $arg1 to $arg32";
	*place = argument_place(convention, number - 1);
	return NULL;
}

static const char *parse_register(struct word word, const struct calling_convention *convention,
				  struct place *place)
{
	for (unsigned i = 0; i < convention->register_count; i++)
		if (event_list_find(convention->register_names[i], word.start + 1,
				    length_of(word) - 1) >= 0) {
			*place = (struct place){i, PLACE_REGISTER, 8, false};
			return NULL;
		}
	return "it names an unknown register; write one such as %di or %r8, and %di:s32 for an int";
}

static const char *parse_source(struct word word, const struct calling_convention *convention,
				struct probe_value *value)
{
	if (starts_with(word, "$"))
		return parse_argument(word, convention, &value->place);
	if (starts_with(word, "%"))
		return parse_register(word, convention, &value->place);
	for (const char *at = word.start; at < word.end; at++)
		if (event_list_find("-,.,*,&,[,(,+", at, 1) >= 0 || *at == ',')
			return "a value is a parameter, a register or $argN, and blanks separate values";
	return copy_word(value->variable, sizeof value->variable, word)
		       ? NULL
		       : "a value is missing or too long; write bytes, size=%di or $arg1";
}

static const char *parse_value(struct word word, const struct calling_convention *convention,
			       struct probe_value *value)
{
	struct word source = split_at(&word, '=');
	bool is_named = source.start;
	if (!is_named)
		source = word;
	struct word type = split_at(&source, ':');
	const char *problem = parse_source(source, convention, value);
	if (problem)
		return problem;
	struct word name = is_named ? word : source;
	name.start += !is_named && !*value->variable;
	if (!copy_word(value->name, sizeof value->name, name))
		return "a value's name is missing or too long";
	if (!type.start)
		return NULL;
	int index = event_list_find("u8,u16,u32,u64,s8,s16,s32,s64", type.start, length_of(type));
	if (index < 0)
		return "a type is one of u8, u16, u32, u64, s8, s16, s32 and s64";
	value->place.size = (uint8_t)(1 << index % 4);
	value->place.is_signed = index >= 4;
	return NULL;
}

bool probe_list_has_more(const char **list)
{
	while (**list == ';' || is_blank(**list))
		++*list;
	return **list;
}

const char *probe_parse(const char **list, const struct calling_convention *convention,
			struct probe_spec *spec)
{
	struct word rest = {*list, *list + strlen(*list)};
	split_at(&rest, ';');
	*list = rest.end;
	memset(spec, 0, sizeof *spec);
	bool fits = copy_word(spec->text, sizeof spec->text, rest);
	struct word function = next_word(&rest), file = split_at(&function, '@');
	if (!copy_word(spec->function, sizeof spec->function, function) || !fits)
		return fits ? "it names no function; write one such as 'malloc size=%di'"
			    : "it is longer than 511 bytes";
	if (file.start)
		copy_word(spec->file, sizeof spec->file, file);
	if (!convention)
		return "probes work only on x86-64";
	for (struct word word; length_of(word = next_word(&rest));) {
		if (spec->value_count == MAX_PROBE_VALUES)
			return "a probe has at most 8 values";
		const char *problem =
			parse_value(word, convention, &spec->values[spec->value_count++]);
		if (problem)
			return problem;
	}
	return NULL;
}

struct probe_site *probe_answer_add(struct probe_answer *answer, const struct probe_spec *spec,
				    uint64_t elf_addr, bool is_ifunc)
{
	for (size_t i = 0; i < answer->site_count; i++)
		if (answer->sites[i].elf_addr == elf_addr)
			return NULL;
	if (answer->site_count == sizeof answer->sites / sizeof *answer->sites)
		return NULL;
	struct probe_site *site = &answer->sites[answer->site_count++];
	*site = (struct probe_site){.elf_addr = elf_addr, .is_ifunc = is_ifunc};
	for (size_t i = 0; i < spec->value_count; i++)
		site->places[i] = spec->values[i].place;
	return site;
}
