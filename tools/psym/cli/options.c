#include "psym/cli/options.h"

#include <getopt.h>
#include <string.h>

#include "abi/counters.h"
#include "abi/quantity.h"
#include "abi/settings.h"
#include "base/near.h"
#include "psym/cli/help.h"
#include "psym/cli/shared_flags.h"
#include "psym/ui/terminal.h"

enum { MAX_FLAGS = 64, FIRST_LONG_ONLY = 256 };

/* The flags of one command, in getopt_long's terms. */
struct flag_table {
	const struct flag *flags[MAX_FLAGS];
	struct option options[MAX_FLAGS + 1];
	char letters[2 * MAX_FLAGS + 3];
	size_t count;
};

static const struct command *current_command;
static bool wants_help;
static const struct flag help_flag[] = {{"help", 'h', FLAG_SWITCH, &wants_help, NULL, ""}, {0}};

static char *help_remedy(void)
{
	return xformat("see psym %s --help", current_command->name);
}

void usage_error(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = xvformat(format, arguments);
	va_end(arguments);
	AUTO_FREE char *remedy = help_remedy();
	fail_with(EXIT_USAGE, error_with_remedy(remedy, "%s", message));
}

static void check_value(const struct flag *flag, const char *text, const char *mistake)
{
	static const char *const remedies[] = {
		[FLAG_UINT] = "use a whole number",
		[FLAG_DOUBLE] = "use a percentage such as 2.5",
		[FLAG_DURATION] = "use a time such as 500ms, 30s or 5m",
	};
	if (mistake)
		fail_with(EXIT_USAGE,
			  error_with_remedy(remedies[flag->type], "--%s cannot be '%s': %s",
					    flag->name, text, mistake));
}

static void append(const char ***list, const char *text)
{
	size_t count = 0;
	while (*list && (*list)[count])
		count++;
	*list = xrealloc(*list, count + 2, sizeof **list);
	(*list)[count] = text;
	(*list)[count + 1] = NULL;
}

static void store(const struct flag *flag, const char *text)
{
	switch (flag->type) {
	case FLAG_SWITCH:
		*(bool *)flag->target = true;
		break;
	case FLAG_STRING:
		*(const char **)flag->target = text;
		break;
	case FLAG_LIST:
		append(flag->target, text);
		break;
	case FLAG_UINT:
		check_value(flag, text, quantity_parse_whole(QUANTITY_COUNT, text, flag->target));
		break;
	case FLAG_DOUBLE:
		check_value(flag, text, quantity_parse(QUANTITY_PERCENT, text, flag->target));
		break;
	case FLAG_DURATION:
		check_value(flag, text, quantity_parse_whole(QUANTITY_TIME, text, flag->target));
		break;
	}
}

static void add_flags(struct flag_table *table, const struct flag *flag)
{
	for (; flag && flag->name && table->count < MAX_FLAGS; flag++, table->count++) {
		int has_argument = flag->type == FLAG_SWITCH ? no_argument : required_argument;
		int code = flag->letter ? flag->letter : FIRST_LONG_ONLY + (int)table->count;
		table->flags[table->count] = flag;
		table->options[table->count] =
			(struct option){flag->name, has_argument, NULL, code};
		char *end = strchr(table->letters, 0);
		if (flag->letter)
			*end++ = flag->letter;
		if (flag->letter && has_argument)
			*end = ':';
	}
}

static const struct flag *find_flag(const struct flag_table *table, int code)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->options[i].val == code)
			return table->flags[i];
	return NULL;
}

_Noreturn static void reject(const struct flag_table *table, const char *typed)
{
	const struct flag *flag = find_flag(table, optopt);
	if (flag && flag->type == FLAG_SWITCH)
		usage_error("--%s takes no value", flag->name);
	if (flag)
		usage_error("--%s needs a value: %s", flag->name, flag->argument);
	if (optopt)
		usage_error("unknown option -%c", optopt);

	AUTO_FREE char *word = xstrndup(typed, strcspn(typed, "="));
	char spellings[MAX_FLAGS][32];
	struct near_matches near = {.word = word};
	for (size_t i = 0; i < table->count; i++) {
		snprintf(spellings[i], sizeof spellings[i], "--%s", table->options[i].name);
		near_offer(&near, spellings[i]);
	}
	AUTO_FREE char *otherwise = help_remedy();
	AUTO_FREE char *remedy = near_remedy(&near, otherwise);
	fail_with(EXIT_USAGE, error_with_remedy(remedy, "unknown option %s", word));
}

/* An event as the recorder names it. Probes, whose names are the program's, stay as typed. */
static const char *recorded_event_name(const char *typed)
{
	static struct counter counter;
	static char name[sizeof counter.name];
	if (!typed || strlen(typed) >= sizeof name)
		return typed;
	event_list_tidy(typed, name);
	if (counter_find(name, strlen(name), &counter))
		return counter.name;
	return event_list_find(BUILT_IN_EVENTS, name, strcspn(name, "-")) < 0 ? typed : name;
}

struct arguments parse_arguments(const struct command *command, int argc, char **argv)
{
	current_command = command;
	struct flag_table table = {0};
	snprintf(table.letters, sizeof table.letters,
		 "%s:", command->traits & RUNS_PROGRAM ? "+" : "");
	add_flags(&table, command->flags);
	add_flags(&table, help_flag);
	for (const struct flag_group *group = shared_flag_groups; group->title; group++)
		if (command->traits & group->traits)
			add_flags(&table, group->flags);

	for (int code; (code = getopt_long(argc, argv, table.letters, table.options, NULL)) >= 0;) {
		const struct flag *flag = find_flag(&table, code);
		if (!flag)
			reject(&table, argv[optind - 1]);
		store(flag, optarg);
	}
	if (wants_help) {
		print_command_help(command);
		exit(EXIT_SUCCESS);
	}
	struct arguments arguments = {.operands = argv + optind,
				      .operand_count = (size_t)(argc - optind)};
	struct error *error = shared_options(&arguments.options);
	if (error)
		usage_error("%s", error->message);
	arguments.options.event = recorded_event_name(arguments.options.event);
	return arguments;
}
