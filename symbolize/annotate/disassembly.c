#include "annotate/disassembly.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/elf/regular_file.h"

struct request {
	const char *path;
	uint64_t elf_addr, size;
	bool intel_syntax;
};

/* Leaves single spaces, and none at the ends. */
static void squeeze(char *text)
{
	char *out = text;
	for (const char *at = text; *at; at++)
		if (!isspace((unsigned char)*at))
			*out++ = *at;
		else if (out > text && at[1] && !isspace((unsigned char)at[1]))
			*out++ = ' ';
	*out = 0;
}

/*
 * Takes the label off "call 1030 <puts@plt>". objdump names any address after the nearest symbol
 * before it, which in stripped code is another function: only an exact label is kept.
 */
static void split_label(struct machine_instruction *instruction)
{
	char *text = instruction->text, *label = strstr(text, " <"), *end = strrchr(text, '>');
	if (!label || !end || end < label)
		return;
	*label = *end = 0;
	const char *number = label;
	while (number > text && isxdigit((unsigned char)number[-1]))
		number--;
	instruction->target = strtoull(number, NULL, 16);
	label += strlen(" <");
	if (!strstr(label, "+0x") && !strstr(label, "-0x") && *label != '.')
		instruction->symbol = xstrndup(label, strlen(label));
	char *version = instruction->symbol ? strstr(instruction->symbol, "@@") : NULL;
	if (version)
		*version = 0;
}

/* An instruction's line is "  1139:\tpush %rbp". */
static void parse_line(const char *line, const struct request *request, machine_code *code)
{
	char *end;
	uint64_t elf_addr = strtoull(line, &end, 16);
	if (end == line || end[0] != ':' || end[1 + strspn(end + 1, " ")] != '\t' ||
	    elf_addr - request->elf_addr >= request->size ||
	    (code->count && elf_addr <= code->at[code->count - 1].elf_addr))
		return;
	struct machine_instruction *instruction = vector_add(code);
	*instruction = (struct machine_instruction){.elf_addr = elf_addr, .text = xstrdup(end + 1)};
	squeeze(instruction->text);
	split_label(instruction);
}

/* Returns 0 or an errno. */
static int start_program(const char *program, const struct request *request, int output, pid_t *pid)
{
	AUTO_FREE char *from = xformat("--start-address=0x%" PRIx64, request->elf_addr);
	AUTO_FREE char *to =
		xformat("--stop-address=0x%" PRIx64, request->elf_addr + request->size);
	/* To objdump, a name that starts with - is an option and one with @ is a file of them. */
	AUTO_FREE char *path = xformat("%s%s", *request->path == '/' ? "" : "./", request->path);
	const char *argv[] = {program,
			      "-d",
			      "-z",
			      "-C",
			      "--no-show-raw-insn",
			      from,
			      to,
			      path,
			      request->intel_syntax ? "-Mintel" : NULL,
			      NULL};
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	int error = posix_spawnp(pid, program, &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static void read_lines(int fd, const struct request *request, machine_code *code)
{
	FILE *in = fdopen(fd, "r");
	if (!in)
		out_of_memory();
	AUTO_FREE char *line = NULL;
	for (size_t room = 0; getline(&line, &room, in) > 0;)
		parse_line(line, request, code);
	fclose(in);
}

/* Returns 0 or an errno. If the program fails, code stays empty. */
static int run_program(const char *program, const struct request *request, machine_code *code)
{
	int ends[2], status = 0;
	if (pipe2(ends, O_CLOEXEC))
		return errno;
	pid_t pid;
	int error = start_program(program, request, ends[1], &pid);
	close(ends[1]);
	read_lines(ends[0], request, code);
	if (!error)
		waitpid(pid, &status, 0);
	if (status)
		machine_code_free(code);
	return error;
}

static uint16_t machine_of(const char *path)
{
	Elf64_Ehdr header = {0};
	struct stat status;
	int fd = regular_file_open(path, &status);
	if (fd < 0)
		return EM_NONE;
	bool whole = read(fd, &header, sizeof header) == sizeof header;
	close(fd);
	return whole ? header.e_machine : EM_NONE;
}

struct error *disassemble(const struct disassembler *disassembler, const char *path,
			  uint64_t elf_addr, uint64_t size, machine_code *code)
{
	bool is_arm = machine_of(path) == EM_AARCH64;
	struct request request = {path, elf_addr, size, disassembler->intel_syntax && !is_arm};
	const char *remedy = is_arm ? "install binutils-aarch64-linux-gnu, or pass --objdump"
				    : "install binutils-x86-64-linux-gnu, or pass --objdump";
	const char *usual[] = {is_arm ? "aarch64-linux-gnu-objdump" : "x86_64-linux-gnu-objdump",
			       "objdump", "llvm-objdump", NULL};
	const char *chosen[] = {disassembler->program, NULL};
	const char *const *programs = *chosen ? chosen : usual, *failed = NULL;
	int error = 0;
	for (; *programs && !code->count; programs++)
		if (!(error = run_program(*programs, &request, code)) && !failed)
			failed = *programs;
	if (code->count)
		return NULL;
	if (failed)
		return error_with_remedy("pass --objdump with one that reads this file",
					 "%s found no instructions at 0x%" PRIx64 " in %s", failed,
					 elf_addr, path);
	errno = error;
	return error_from_errno(remedy, "cannot run %s", *chosen ? *chosen : "objdump");
}

void machine_code_free(machine_code *code)
{
	for (size_t i = 0; i < code->count; i++) {
		free(code->at[i].text);
		free(code->at[i].symbol);
	}
	vector_free(code);
	*code = (machine_code){0};
}
