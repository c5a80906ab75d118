/* psym probe: the functions and parameters that PSAMP_PROBE can name. */
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/access.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/near.h"
#include "psym/cli/options.h"
#include "psym/launch/program.h"
#include "psym/ui/json_units.h"
#include "psym/ui/table.h"
#include "psym/ui/terminal.h"
#include "symbols/probe/probe_file.h"

static const char *functions_of, *vars_of, *exe, *for_recorder;
static bool as_json;

/* "libz" finds libz.so.1. To be freed; NULL if the folder has no such library. */
static char *find_library(const char *folder, const char *name)
{
	AUTO_FREE char *pattern = xformat("%s/%s{,.so.[0-9]*,.so}", folder, name);
	glob_t found;
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return NULL;
	char *path = xstrdup(found.gl_pathv[0]);
	globfree(&found);
	return path;
}

/* A bare name may also be a program on PATH or a library of the system. */
static char *find_file(const char *name)
{
	static const char *const folders[] = {"/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu",
					      "/lib64", "/lib", "/usr/local/lib"};
	if (strchr(name, '/') || path_exists(name))
		return xstrdup(name);
	char *path = find_on_path(name);
	for (size_t i = 0; !path && i < COUNT_OF(folders); i++)
		path = find_library(folders[i], name);
	return path ?: xstrdup(name);
}

static void json_function(struct json *json, const struct probe_function *function)
{
	json_string(json, "name", function->name);
	json_string(json, "symbol", function->symbol);
	json_address(json, "address", function->elf_addr);
	json_bool(json, "ifunc", function->is_ifunc);
}

static void list_functions(struct probe_file *file, const char *path)
{
	probe_functions functions = probe_file_functions(file, NULL);
	if (!functions.count)
		fail(error_with_remedy(
			"install its debug package, or use a copy that is not stripped",
			"%s names no functions", path));
	for (size_t i = 0; i < functions.count; i++) {
		struct json json = {.out = stdout};
		if (as_json) {
			json_begin_object(&json, NULL);
			json_function(&json, &functions.at[i]);
			json_end_object(&json);
		} else if (!i || strcmp(functions.at[i].name, functions.at[i - 1].name) != 0) {
			put_text(stdout, functions.at[i].name);
			putchar('\n');
		}
	}
	vector_free(&functions);
}

/* To be freed; NULL if the place is unknown. */
static char *place_text(const struct calling_convention *convention, struct place place)
{
	if (place.kind == PLACE_REGISTER) {
		const char *names = convention->register_names[place.number];
		return xformat("%%%.*s", (int)strcspn(names, ","), names);
	}
	if (place.kind == PLACE_STACK)
		return xformat("stack+%" PRIu64, place.number);
	return place.kind == PLACE_CONSTANT ? xformat("always %" PRId64, (int64_t)place.number)
					    : NULL;
}

static void json_entry(const struct probe_file *file, const struct probe_function *function,
		       const struct probe_entry *entry)
{
	struct json json = {.out = stdout};
	json_begin_object(&json, NULL);
	json_function(&json, function);
	json_uint(&json, "inlined_copies", entry->inlined_count);
	json_begin_array(&json, "parameters");
	for (size_t i = 0; i < entry->parameters.count; i++) {
		const struct probe_parameter *parameter = &entry->parameters.at[i];
		AUTO_FREE char *place = place_text(probe_file_convention(file), parameter->place);
		json_begin_object(&json, NULL);
		json_string(&json, "name", parameter->name);
		json_string(&json, "type", parameter->type);
		json_string(&json, "place", place);
		json_string(&json, "problem", parameter->obstacle);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_entry(const struct probe_file *file, const struct probe_function *function,
			const struct probe_entry *entry)
{
	fputs(style(stdout, STYLE_BOLD), stdout);
	put_text(stdout, function->name);
	printf("%s at 0x%" PRIx64 "%s\n", style(stdout, STYLE_PLAIN), function->elf_addr,
	       entry->parameters.count ? "" : " has no parameters");
	struct table table = {.out = stdout, .keeps_names_whole = true};
	table_column(&table, "", COLUMN_NAME);
	table_column(&table, "", COLUMN_ASIDE);
	table_column(&table, "", COLUMN_ASIDE);
	for (size_t i = 0; i < entry->parameters.count; i++) {
		const struct probe_parameter *parameter = &entry->parameters.at[i];
		AUTO_FREE char *place = place_text(probe_file_convention(file), parameter->place);
		table_cell(&table, "%s", *parameter->name ? parameter->name : "(unnamed)");
		table_cell(&table, "%s", parameter->type);
		table_cell(&table, "%s", place ?: parameter->obstacle);
	}
	table_print(&table);
	if (entry->inlined_count)
		printf("  A probe misses the calls of its inlined copies: %zu.\n",
		       entry->inlined_count);
}

static struct error *no_such_function(struct probe_file *file, const char *path)
{
	struct near_matches near = {.word = vars_of};
	probe_functions all = probe_file_functions(file, NULL);
	for (size_t i = 0; i < all.count; i++)
		near_offer(&near, all.at[i].name);
	vector_free(&all);
	AUTO_FREE char *remedy =
		near_remedy(&near, "add the file that defines it after the function's name");
	return error_with_remedy(remedy, "%s has no function '%s'", path, vars_of);
}

static void list_parameters(struct probe_file *file, const char *path)
{
	probe_functions functions = probe_file_functions(file, vars_of);
	if (!functions.count)
		fail(probe_file_only_inlined(file, vars_of) ?: no_such_function(file, path));
	for (size_t i = 0; i < functions.count; i++) {
		struct probe_entry entry;
		check(probe_file_entry(file, &functions.at[i], &entry));
		(as_json ? json_entry : print_entry)(file, &functions.at[i], &entry);
		vector_free(&entry.parameters);
	}
	vector_free(&functions);
}

static void answer_recorder(struct probe_file *file)
{
	struct probe_spec spec;
	struct probe_answer answer;
	const char *problem = probe_parse(&for_recorder, probe_file_convention(file), &spec);
	if (problem)
		usage_error("the probe is not valid: %s", problem);
	probe_file_answer(file, &spec, &answer);
	fwrite(&answer, sizeof answer, 1, stdout);
}

/* NULL if neither a flag nor an operand names one. */
static const char *chosen_file(const struct arguments *arguments)
{
	if (arguments->operand_count + !!functions_of + !!exe > 1)
		usage_error("name one file");
	return functions_of ?: exe ?: *arguments->operands;
}

static int run_probe(const struct arguments *arguments)
{
	if (!functions_of && !vars_of && !for_recorder)
		usage_error(
			"give --functions FILE or --vars FUNCTION; psym record --probe records");
	const char *name = chosen_file(arguments),
		   *at = vars_of && !name ? strchr(vars_of, '@') : NULL;
	AUTO_FREE char *function = at ? xstrndup(vars_of, (size_t)(at - vars_of)) : NULL;
	if (at) {
		vars_of = function;
		name = at + 1;
	}
	AUTO_FREE char *path = find_file(name ?: "libc.so.6");
	struct probe_file *file;
	check(probe_file_open(path, &arguments->options.search, &file));
	if (!probe_file_convention(file))
		fail(error_new("%s is not for x86-64, the one processor on which probes work",
			       path));
	if (for_recorder)
		answer_recorder(file);
	else if (vars_of)
		list_parameters(file, path);
	else
		list_functions(file, path);
	probe_file_close(file);
	return EXIT_SUCCESS;
}

const struct command probe_command = {
	.name = "probe",
	.operands = "--functions FILE | --vars FUNCTION [FILE]",
	.summary = "list the functions and parameters that can be probed",
	.details = "FILE is a path, a program on PATH or a library of the system; the default is\n"
		   "libc.so.6. To record calls, give psym record a probe: a function, then any\n"
		   "values, each a parameter's name, $argN or a register.\n",
	.examples = "psym probe --functions ./app\n"
		    "psym probe --vars parse_line ./app\n"
		    "psym probe --vars malloc@libc\n"
		    "psym record --probe 'malloc bytes' -- ./app\n"
		    "psym record --probe 'write fd=$arg1:s32 size=%dx' -- ./app\n",
	.flags =
		(const struct flag[]){
			{"functions", 'F', FLAG_STRING, &functions_of, "FILE",
			 "list the file's functions"},
			{"vars", 'V', FLAG_STRING, &vars_of, "FUNCTION",
			 "list the function's parameters, and where each is"},
			{"exe", 'x', FLAG_STRING, &exe, "FILE", "another way to name the file"},
			{"file", 'e', FLAG_STRING, &exe, "FILE", "the same"},
			{"json", 0, FLAG_SWITCH, &as_json, NULL,
			 "print one JSON object per function"},
			{"for-recorder", 0, FLAG_STRING, &for_recorder, "PROBE",
			 "answer libpsamp.so, in a private format"},
			{0},
		},
	.traits = TAKES_SYMBOLS,
	.run = run_probe,
};
