/* The tables that completion.bash, which follows them in the installed file, works from. */
#include <string.h>

#include "abi/counters.h"
#include "abi/settings.h"
#include "dev/manual/manual.h"
#include "psym/cli/shared_flags.h"

/* A flag that takes a value is followed by "=" and the name of its argument. */
static void put_flags(FILE *out, const struct flag *flag)
{
	for (; flag && flag->name; flag++) {
		const char *equals = flag->argument ? "=" : "", *argument = flag->argument ?: "";
		int length = (int)strcspn(argument, " '");
		fprintf(out, " --%s%s%.*s", flag->name, equals, length, argument);
		if (flag->letter)
			fprintf(out, " -%c%s%.*s", flag->letter, equals, length, argument);
	}
}

void write_completion(FILE *out)
{
	fputs("declare -gA _psym_flags=(\n", out);
	for (const struct command *const *command = all_commands; *command; command++) {
		fprintf(out, "\t[%s]='--help", (*command)->name);
		put_flags(out, (*command)->flags);
		for (const struct flag_group *group = shared_flag_groups; group->title; group++)
			if ((*command)->traits & group->traits)
				put_flags(out, group->flags);
		fputs("'\n", out);
	}
	fputs(")\n_psym_runs_program='", out);
	for (const struct command *const *command = all_commands; *command; command++)
		if ((*command)->traits & RUNS_PROGRAM)
			fprintf(out, " %s ", (*command)->name);
	fputs("'\ndeclare -gA _psym_choices=(\n", out);
	for (const struct setting *setting = setting_table; setting->name; setting++)
		if (setting->choices)
			fprintf(out, "\t[%s]=%s\n", setting->name, setting->choices);
	fputs(")\n_psym_events='cpu " EVENT_WALL " " EVENT_ALLOC, out);
	for (const struct counter *counter = counter_table; *counter->name; counter++)
		fprintf(out, " %s", counter->name);
	fputs("'\n", out);
}
