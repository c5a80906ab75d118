#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "psym/cli/help.h"
#include "psym/cli/options.h"
#include "psym/ui/terminal.h"
#include "psym/version.h"

static void report_out_of_memory(void)
{
	progress_end();
	fputs("psym: out of memory\n"
	      "  read less at once (--pid, --from, --to, --names-only), or raise the limit\n",
	      stderr);
	exit(EXIT_FAILURE);
}

/* Whoever reads our output has seen enough, as with `psym dump | head`: that is no failure. */
static void end_quietly(int signal_number)
{
	(void)signal_number;
	_exit(EXIT_SUCCESS);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		printf("psym %s (log format %d)\n", PSAMP_VERSION, LOG_VERSION);
		return EXIT_SUCCESS;
	}
	bool wants_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
	const struct command *command = wants_help ? &help_command : find_command(argv[1]);
	if (!(command->traits & RUNS_PROGRAM))
		signal(SIGPIPE, end_quietly);
	struct arguments arguments = parse_arguments(command, argc - 1, argv + 1);
	return command->run(&arguments);
}

int main(int argc, char **argv)
{
	out_of_memory = report_out_of_memory;
	int status = dispatch(argc, argv);
	progress_end();
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		fail(error_from_errno(NULL, "cannot write to standard output"));
	return status;
}
