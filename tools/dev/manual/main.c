/* write-manual FOLDER: fills it with psym.1, psym-COMMAND.1, psamp.7 and psym.bash. */
#include "dev/manual/manual.h"
#include "psym/ui/output.h"
#include "psym/ui/terminal.h"

const struct command *const all_commands[] = {
#define COMMAND(name) &name##_command,
#include "psym/commands.def"
#undef COMMAND
	NULL,
};

static void write_file(const char *folder, const char *name, void (*write)(FILE *out))
{
	AUTO_FREE char *path = xformat("%s/%s", folder, name);
	FILE *out = output_open(path);
	write(out);
	output_close(out);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		fail(error_new("usage: write-manual FOLDER"));
	for (const struct command *const *command = all_commands; *command; command++) {
		AUTO_FREE char *path = xformat("%s/psym-%s.1", argv[1], (*command)->name);
		FILE *out = output_open(path);
		write_command_page(out, *command);
		output_close(out);
	}
	write_file(argv[1], "psym.1", write_overview_page);
	write_file(argv[1], "psamp.7", write_recorder_page);
	write_file(argv[1], "psym.bash", write_completion);
	return EXIT_SUCCESS;
}
