#include "psym/cli/help.h"

#include <string.h>

#include "base/near.h"
#include "psym/cli/shared_flags.h"
#include "psym/ui/terminal.h"

enum { HELP_COLUMN = 26 };

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "psym/commands.def"
#undef COMMAND
};

const struct command *find_command(const char *name)
{
	struct near_matches near = {.word = name};
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (!strcmp(commands[i]->name, name))
			return commands[i];
		near_offer(&near, commands[i]->name);
	}
	AUTO_FREE char *remedy = near_remedy(&near, "psym --help lists the commands");
	fail_with(EXIT_USAGE, error_with_remedy(remedy, "unknown command '%s'", name));
}

static void print_title(FILE *out, const char *title)
{
	fprintf(out, "\n%s%s:%s\n", style(out, STYLE_BOLD), title, style(out, STYLE_PLAIN));
}

static void print_examples(FILE *out, const char *lines)
{
	print_title(out, "Examples");
	while (*lines) {
		int length = (int)strcspn(lines, "\n");
		fprintf(out, "  %.*s\n", length, lines);
		lines += length + (lines[length] == '\n');
	}
}

void print_overview(FILE *out)
{
	fputs("Usage: psym COMMAND [OPTION...] [ARGUMENT...]\n\n"
	      "Records and reads the profiles of psamp, a sampling profiler that needs no root.\n",
	      out);
	print_title(out, "Commands");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
	print_examples(out, "psym record -- ./app --its-flags     profile a program\n"
			    "LD_PRELOAD=libpsamp.so ./app         the same, without psym\n"
			    "psym report                          see where the time went\n"
			    "psym export -o flame.html            draw a flame graph\n");
	fputs("\npsym COMMAND --help describes a command; psym --version gives the version.\n",
	      out);
}

static void print_flags(const char *title, const struct flag *flag)
{
	print_title(stdout, title);
	for (; flag->name; flag++) {
		int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
		width += printf("--%s %s", flag->name, flag->argument ? flag->argument : "");
		if (width >= HELP_COLUMN) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
	}
}

void print_command_help(const struct command *command)
{
	printf("Usage: psym %s [OPTION...] %s\n\npsym %s: %s.\n", command->name,
	       command->operands ? command->operands : "", command->name, command->summary);
	if (command->details)
		printf("\n%s", command->details);
	if (command->flags)
		print_flags("Options", command->flags);
	for (const struct flag_group *group = shared_flag_groups; group->title; group++)
		if (command->traits & group->traits)
			print_flags(group->title, group->flags);
	if (command->examples)
		print_examples(stdout, command->examples);
}

static int run_help(const struct arguments *arguments)
{
	if (arguments->operand_count)
		print_command_help(find_command(arguments->operands[0]));
	else
		print_overview(stdout);
	return EXIT_SUCCESS;
}

const struct command help_command = {
	.name = "help",
	.operands = "[COMMAND]",
	.summary = "list the commands, or describe one",
	.examples = "psym help report\n",
	.run = run_help,
};
