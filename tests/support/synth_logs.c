// build: -Isymbolize -Itests tests/unit/log_writer.c
/*
 * synth_logs DIR [KEY=NUMBER]...: makes a large recording, always the same for the same numbers.
 *
 *   samples=10000  of 1 ms each, in all      stacks=1000     distinct ones, per process
 *   processes=1    of one run                threads=1       per process
 *   functions=500  named by a saved map      depth=30        the deepest stack
 *   modules=0      files that do not exist; every stack then ends in one of them
 *   hostile=0      1 puts markup, quotes, escape codes and bad UTF-8 into every name
 *   seed=1
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "unit/log_writer.h"

enum { MS = 1000000, CODE_START = 0x100000, CODE_SIZE = 256, FIRST_PID = 1000 };

static uint64_t samples = 10000, stacks = 1000, processes = 1, threads = 1, functions = 500,
		depth = 30, modules, hostile, seed = 1;

struct name {
	char text[128];
};

static struct name name(const char *stem, uint64_t index)
{
	static const char *const hazards[] = {
		"</script><script>alert(1)</script>",
		"\"q\" 'q' \\ `id` $(id)",
		"a;b,c=d & e",
		"\033[31m\033]0;x\a\r",
		"\xff\xfe\xc0\x80 \xe2\x80\xae",
		"<!-- ]]> %s%n {{x}}",
		"one\ntwo",
	};
	struct name result;
	snprintf(result.text, sizeof result.text, "%s%" PRIu64 "%s", stem, index,
		 hostile ? hazards[index % (sizeof hazards / sizeof *hazards)] : "");
	return result;
}

static FILE *create(const char *folder, const char *subfolder, uint32_t pid, const char *suffix)
{
	char path[4096];
	snprintf(path, sizeof path, "%s%s", folder, subfolder);
	mkdir(path, 0777);
	snprintf(path, sizeof path, "%s%s/synth-%u%s", folder, subfolder, pid, suffix);
	FILE *file = fopen(path, "w");
	if (!file) {
		perror(path);
		exit(1);
	}
	return file;
}

/* Small numbers are far more likely, as hot functions are. */
static uint64_t skewed(uint64_t limit)
{
	return random_below(&seed, 1 + random_below(&seed, 1 + random_below(&seed, limit)));
}

static void write_modules(FILE *out)
{
	for (uint64_t id = 1; id <= modules; id++) {
		char path[sizeof(struct name) + 32];
		snprintf(path, sizeof path, "/nonexistent/%s.so", name("lib", id).text);
		write_module(out, &(struct log_module){.id = id,
						       .file_size = 4096,
						       .build_id = {(const char *)&id, sizeof id},
						       .path = path});
	}
}

/* Each stack branches off an earlier one. Returns their leaves. */
static uint32_t *write_stacks(FILE *out)
{
	enum { MAX_NEW = 4 };
	uint32_t *leaves = calloc(stacks, sizeof *leaves), next = LOG_FIRST_NODE;
	uint32_t *parents = calloc(next + (MAX_NEW + 1) * stacks, sizeof *parents);
	uint32_t *depths = calloc(next + (MAX_NEW + 1) * stacks, sizeof *depths);
	for (uint64_t i = 0; i < stacks; i++) {
		struct log_frame frames[MAX_NEW + 1];
		struct log_stack stack = {next, i ? leaves[skewed(i)] : LOG_NODE_ROOT,
					  1 + random_below(&seed, MAX_NEW), frames};
		if (modules && i)
			stack.parent = parents[stack.parent];
		while (stack.parent && depths[stack.parent] + stack.count > depth)
			stack.parent = parents[stack.parent];
		for (uint32_t k = 0; k < stack.count; k++)
			frames[k] = (struct log_frame){CODE_START + CODE_SIZE * skewed(functions) +
							       random_below(&seed, CODE_SIZE / 16),
						       0, 0};
		if (modules)
			frames[stack.count++] = (struct log_frame){0x1000, 1 + i % modules, 0};
		for (uint32_t k = 0; k < stack.count; k++, next++) {
			parents[next] = k ? next - 1 : stack.parent;
			depths[next] = depths[parents[next]] + 1;
		}
		write_stack(out, &stack);
		leaves[i] = next - 1;
	}
	free(parents);
	free(depths);
	return leaves;
}

static void write_log(const char *folder, uint32_t index)
{
	uint64_t count = samples / processes + (index < samples % processes);
	struct log_header header = writer_header(FIRST_PID + index, name("app", index % 7).text);
	header.parent_pid = index ? FIRST_PID : 0;
	header.cpu_end_ns = count * MS;
	header.end_ns += (count + threads - 1) / threads * MS;
	FILE *out = create(folder, "", header.pid, LOG_SUFFIX);
	write_start(out, &header);
	write_process(out, name("./app --worker ", index).text, name("host", 0).text);
	write_event(out, &(struct log_event){.name = "cpu", .period = MS});
	write_modules(out);
	for (uint32_t id = 0; id < threads; id++)
		write_thread(out, &(struct log_thread_record){
					  .id = id,
					  .tid = header.pid + id * processes,
					  .name = name("worker", id).text,
					  .label = hostile ? name("label", id).text : ""});
	uint32_t *leaves = write_stacks(out);
	for (uint64_t i = 0; i < count; i++)
		write_sample(out, &(struct log_sample){
					  .thread = i % threads,
					  .delta_us = 1000,
					  .node = leaves[i < stacks ? i : skewed(stacks)],
					  .activity = i % 10 == 9 ? LOG_IN_SYSTEM : LOG_IN_USER,
					  .cause = LOG_CAUSE_SYSCALL + i / 10 % 2,
					  .periods = 1,
				  });
	free(leaves);
	FILE *map = create(folder, "/symbols", header.pid, ".map");
	for (uint64_t i = 0; i < functions; i++)
		fprintf(map, "%" PRIx64 " %x %s\n", CODE_START + CODE_SIZE * i, CODE_SIZE,
			name("function", i).text);
	if (fclose(out) || fclose(map))
		exit(1);
}

static bool set(const char *word)
{
	static const struct {
		const char *prefix;
		uint64_t *value;
	} keys[] = {{"samples=", &samples}, {"stacks=", &stacks},	{"processes=", &processes},
		    {"threads=", &threads}, {"functions=", &functions}, {"depth=", &depth},
		    {"modules=", &modules}, {"hostile=", &hostile},	{"seed=", &seed}};
	for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
		if (!strncmp(word, keys[i].prefix, strlen(keys[i].prefix))) {
			*keys[i].value = strtoull(word + strlen(keys[i].prefix), NULL, 10);
			return true;
		}
	}
	return false;
}

int main(int argc, char **argv)
{
	bool is_valid = argc >= 2;
	for (int i = 2; i < argc; i++)
		is_valid &= set(argv[i]);
	if (!is_valid || !stacks || !threads || !processes) {
		fputs("usage: synth_logs DIR [KEY=NUMBER]...\n", stderr);
		return 2;
	}
	for (uint32_t i = 0; i < processes; i++)
		write_log(argv[1], i);
	return 0;
}
