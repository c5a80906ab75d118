#include <ctype.h>
#include <string.h>

#include "abi/settings.h"
#include "dev/manual/manual.h"
#include "psym/cli/shared_flags.h"
#include "psym/version.h"

/* Plain text, with ASCII's own hyphens and quotes so that it can be pasted into a shell. */
PRINTF_LIKE(2, 3) static void put_roff(FILE *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);

	static const char *const escapes[128] = {
		['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['`'] = "\\(ga"};
	for (const char *c = text; *c; c++) {
		if (*c == '.' && (c == text || c[-1] == '\n'))
			fputs("\\&", out);
		if (isascii(*c) && escapes[(int)*c])
			fputs(escapes[(int)*c], out);
		else
			putc(*c, out);
	}
}

static void put_head(FILE *out, const char *name, int section, const char *summary)
{
	fprintf(out, ".TH %s %d \"\" \"psamp " PSAMP_VERSION "\"\n.nh\n.ad l\n.SH NAME\n", name,
		section);
	put_roff(out, "%s - %s\n", name, summary);
}

static void put_verbatim(FILE *out, const char *title, const char *lines)
{
	fprintf(out, ".SH %s\n.nf\n", title);
	put_roff(out, "%s", lines);
	fputs(".fi\n", out);
}

static void put_flags(FILE *out, const char *title, const struct flag *flag)
{
	fputs(".SH ", out);
	for (; *title; title++)
		putc(toupper(*title), out);
	for (putc('\n', out); flag->name; flag++) {
		fputs(".TP\n\\fB", out);
		if (flag->letter)
			put_roff(out, "-%c, ", flag->letter);
		put_roff(out, "--%s", flag->name);
		fputs("\\fI", out);
		put_roff(out, " %s", flag->argument ?: "");
		fputs("\\fR\n", out);
		put_roff(out, "%s\n", flag->help);
	}
}

void write_command_page(FILE *out, const struct command *command)
{
	AUTO_FREE char *name = xformat("psym-%s", command->name);
	put_head(out, name, 1, command->summary);
	fprintf(out, ".SH SYNOPSIS\n.B psym %s\n", command->name);
	put_roff(out, "[OPTION...] %s\n", command->operands ?: "");
	if (command->details) {
		fputs(".SH DESCRIPTION\n", out);
		put_roff(out, "%s", command->details);
	}
	if (command->flags)
		put_flags(out, "Options", command->flags);
	for (const struct flag_group *group = shared_flag_groups; group->title; group++)
		if (command->traits & group->traits)
			put_flags(out, group->title, group->flags);
	if (command->examples)
		put_verbatim(out, "EXAMPLES", command->examples);
	fputs(".SH SEE ALSO\n.BR psym (1),\n.BR psamp (7)\n", out);
}

void write_overview_page(FILE *out)
{
	put_head(out, "psym", 1, "record and read profiles, without root");
	fputs(".SH SYNOPSIS\n.B psym\nCOMMAND [OPTION...] [ARGUMENT...]\n"
	      ".SH DESCRIPTION\n"
	      "psym starts programs under the recorder of\n.BR psamp (7)\n"
	      "and reads what that has written, at any time and on any machine.\n"
	      "Unless told otherwise, commands read the latest run in ./" DEFAULT_RECORDING ".\n"
	      ".SH COMMANDS\n",
	      out);
	for (const struct command *const *command = all_commands; *command; command++) {
		fprintf(out, ".TP\n.BR psym\\-%s (1)\n", (*command)->name);
		put_roff(out, "%s\n", (*command)->summary);
	}
	put_verbatim(out, "EXAMPLES",
		     "psym record -- ./app\npsym report\npsym export -o flame.html\n");
	fputs(".SH SEE ALSO\n.BR psamp (7)\n", out);
}

void write_recorder_page(FILE *out)
{
	put_head(out, "psamp", 7, "a sampling profiler that runs inside the program");
	put_verbatim(out, "SYNOPSIS", "LD_PRELOAD=libpsamp.so [PSAMP_NAME=VALUE]... CMD\n");
	fputs(".SH DESCRIPTION\n"
	      "The library samples the stacks of every thread of CMD and of the programs that it\n"
	      "starts, and writes one log per process. It needs no privileges and no frame\n"
	      "pointers. It is silent on success; after a bad setting it prints one line, and the\n"
	      "program runs on.\n"
	      ".SH ENVIRONMENT\n",
	      out);
	for (const struct setting *setting = setting_table; setting->name; setting++) {
		fprintf(out, ".TP\n.B %s\n", setting->name);
		put_roff(out, "%c%s.\n", toupper(*setting->meaning), setting->meaning + 1);
		if (strcmp(setting->name, "PSAMP_DIR") != 0)
			put_roff(out, "Use %s.\n", setting->expected);
		if (*setting->fallback)
			put_roff(out, "The default is %s.\n", setting->fallback);
	}
	fputs(".SH SEE ALSO\n.BR psym (1),\n.BR psym\\-record (1),\n.BR psym\\-doctor (1)\n", out);
}
