// build: -Isymbolize -Itests tests/unit/log_writer.c
/*
 * write_logs DIR: makes a recording from lines on stdin, for tests that need exact figures.
 * A line is a kind and key=value words; %XX in a value is any byte. Defaults are shown.
 *
 *   log     pid=100 comm=app command= run=1 parent=0 namespace=0 flags=0 state=1 machine=62
 *           start_ms=0 end_ms=(last sample) cpu_ms=0 system_ms=0 children_ms=0 begin_ms=0
 *           startup_ms=0 paused_ms=0 engine=1 reason=0 errno=0 unwinder=0 lost0=0 ... lost7=0
 *           ending=0 code=0
 *   event   id=0 name=cpu unit=0 period=1000000 status=0 note= values=a,b
 *   thread  id=0 tid=(pid) name=(comm) label=
 *   sample  stack=main;work count=1 weight=1 step_ms=1 thread=0 event=0 activity=0 syscall=N
 *           cause=0 values=1,2
 *           and for a tick, which weighs microseconds: tick_ms=4 met=1 sleeps=0 preemptions=0
 *   function name=f language=2 file= first_line=0
 *   runtime name= language=2 status=0
 *   free    event=0 token=0 at_ms=(none, as in version 1)
 *   total   event=0 total=0
 *   unplaced thread=0 cause=0 ms=1 at_ms=(last sample)
 *   clock   cpu_ms=0 at_ms=(last sample)
 *
 * A log starts with thread 0, and with event 0 as shown unless an event line comes next. Frames are
 * generated code, named by a saved map; the frame "?" has no name, and "[truncated]" is that root.
 * "NAME@LINE" is a line of the latest function of that name, and "@N" is mark N.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "unit/log_writer.h"

enum { MAX_WORDS = 32, MAX_THREADS = 64, MS = 1000000, CODE_SIZE = 16 };

static char *words[MAX_WORDS];
static size_t word_count;
static FILE *log_file, *map_file;
static struct log_header header;
static uint64_t clocks_us[MAX_THREADS], latest_us;
static uint32_t next_node;
static char *names[1 << 16];
static char *functions[1 << 10];
static size_t name_count, function_count;

static const char *raw(const char *key, const char *otherwise)
{
	for (size_t i = 1, length = strlen(key); i < word_count; i++)
		if (!strncmp(words[i], key, length) && words[i][length] == '=')
			return words[i] + length + 1;
	return otherwise;
}

static char *decoded(const char *coded)
{
	char *result = strdup(coded), *out = result;
	for (; *coded; coded++) {
		*out++ = *coded;
		if (*coded != '%' || !coded[1] || !coded[2])
			continue;
		out[-1] = (char)strtol((char[]){coded[1], coded[2], 0}, NULL, 16);
		coded += 2;
	}
	*out = 0;
	return result;
}

static char *text(const char *key, const char *otherwise)
{
	const char *found = raw(key, NULL);
	return found ? decoded(found) : strdup(otherwise);
}

static uint64_t number(const char *key, uint64_t otherwise)
{
	return raw(key, NULL) ? strtoull(raw(key, ""), NULL, 0) : otherwise;
}

static void finish_log(void)
{
	if (!log_file)
		return;
	if (header.end_ns == header.start_ns)
		header.end_ns += 1000 * latest_us;
	fseek(log_file, 0, SEEK_SET);
	fwrite(&header, sizeof header, 1, log_file);
	if (fclose(log_file) || fclose(map_file))
		exit(1);
}

static void read_header(void)
{
	header = writer_header(number("pid", 100), text("comm", "app"));
	header.run = number("run", 1);
	header.parent_pid = number("parent", 0);
	header.pid_namespace = number("namespace", 0);
	header.flags = number("flags", 0);
	header.state = number("state", LOG_EXITED);
	header.ending = number("ending", LOG_ENDING_UNKNOWN);
	header.ending_code = number("code", 0);
	header.machine = number("machine", header.machine);
	header.end_ns += MS * number("end_ms", number("start_ms", 0));
	header.start_ns += MS * number("start_ms", 0);
	header.start_realtime_ns += MS * number("start_ms", 0);
	header.cpu_end_ns = MS * number("cpu_ms", 0);
	header.system_cpu_ns = MS * number("system_ms", 0);
	header.children_cpu_ns = MS * number("children_ms", 0);
	header.cpu_begin_ns = MS * number("begin_ms", 0);
	header.cpu_at_start_ns = MS * number("startup_ms", 0);
	header.cpu_paused_ns = MS * number("paused_ms", 0);
	header.engine = number("engine", LOG_ENGINE_PERF);
	header.engine_reason = number("reason", 0);
	header.engine_errno = number("errno", 0);
	header.unwinder = number("unwinder", 0);
	for (int i = 0; i < LOG_LOSS_CAUSES; i++)
		header.lost[i] = number((char[]){'l', 'o', 's', 't', (char)('0' + i), 0}, 0);
}

static FILE *create(const char *folder, const char *subfolder, unsigned serial, const char *suffix)
{
	char path[4096];
	snprintf(path, sizeof path, "%s%s", folder, subfolder);
	mkdir(path, 0777);
	snprintf(path, sizeof path, "%s%s/log-%u-%" PRIx64 "-%u%s", folder, subfolder, header.pid,
		 header.run, serial, suffix);
	FILE *file = fopen(path, "w");
	if (!file) {
		perror(path);
		exit(1);
	}
	return file;
}

static void add_event(void)
{
	struct log_event event = {.id = number("id", 0),
				  .name = text("name", "cpu"),
				  .note = text("note", ""),
				  .unit = number("unit", LOG_UNIT_NS),
				  .period = number("period", MS),
				  .status = number("status", LOG_EVENT_OK)};
	for (char *list = text("values", ""); list && *list;)
		event.value_names[event.value_count++] = strsep(&list, ",");
	write_event(log_file, &event);
}

static void add_thread(void)
{
	uint32_t id = number("id", 0) % MAX_THREADS;
	write_thread(log_file, &(struct log_thread_record){.id = id,
							   .tid = number("tid", header.pid),
							   .time_us = clocks_us[id],
							   .name = text("name", ""),
							   .label = text("label", "")});
}

static void start_log(const char *folder)
{
	static unsigned serial;
	finish_log();
	read_header();
	log_file = create(folder, "", ++serial, LOG_SUFFIX);
	map_file = create(folder, "/symbols", serial, ".map");
	memset(clocks_us, 0, sizeof clocks_us);
	latest_us = name_count = function_count = 0;
	next_node = LOG_FIRST_NODE;
	write_start(log_file, &header);
	write_process(log_file, text("command", text("comm", "app")), "host");
	add_thread();
}

static uint64_t address_of(const char *coded)
{
	if (!strcmp(coded, "?"))
		return 1;
	size_t index = 0;
	while (index < name_count && strcmp(names[index], coded) != 0)
		index++;
	uint64_t address = 0x10000 + CODE_SIZE * index;
	if (index == name_count) {
		names[name_count++] = strdup(coded);
		fprintf(map_file, "%" PRIx64 " %x %s\n", address, CODE_SIZE, decoded(coded));
	}
	return address;
}

static void add_function(void)
{
	functions[function_count] = strdup(raw("name", "f"));
	write_function(log_file,
		       &(struct log_function){.id = function_count++,
					      .language = number("language", LOG_LANGUAGE_PYTHON),
					      .first_line = number("first_line", 0),
					      .name = text("name", "f"),
					      .file = text("file", "")});
}

static struct log_frame frame_of(const char *coded)
{
	const char *at = strrchr(coded, '@');
	if (at == coded)
		return (struct log_frame){strtoul(at + 1, NULL, 10), LOG_IN_MARK, 0};
	for (size_t id = function_count; at && id--;)
		if (!strncmp(functions[id], coded, at - coded) && !functions[id][at - coded])
			return (struct log_frame){id, LOG_IN_FUNCTION, strtoul(at + 1, NULL, 10)};
	return (struct log_frame){.address = address_of(coded)};
}

static uint32_t add_stack(void)
{
	static struct log_frame frames[2 * LOG_MAX_DEPTH];
	struct log_stack stack = {.first = next_node, .frames = frames};
	for (char *list = strdup(raw("stack", "main")); list && *list;) {
		const char *name = strsep(&list, ";");
		if (!strcmp(name, "[truncated]"))
			stack.parent = LOG_NODE_TRUNCATED;
		else
			frames[stack.count++] = frame_of(name);
	}
	write_stack(log_file, &stack);
	next_node += stack.count;
	return stack.count ? next_node - 1 : stack.parent;
}

static void add_samples(void)
{
	struct log_sample sample = {
		.thread = number("thread", 0) % MAX_THREADS,
		.node = add_stack(),
		.event = number("event", 0),
		.activity = number("activity", raw("syscall", NULL) ? LOG_IN_SYSTEM : LOG_IN_USER),
		.delta_us = 1000 * (int64_t)number("step_ms", 1),
		.periods = number("weight", 1),
		.cause = number("cause", raw("syscall", NULL) ? LOG_CAUSE_SYSCALL : 0) +
			 number("syscall", 0),
	};
	uint64_t tick_ms = number("tick_ms", 0);
	if (tick_ms)
		sample.tick = (struct tick_evidence){1000 * tick_ms,
						     number("met", 1),
						     number("step_ms", 1) / tick_ms,
						     number("sleeps", 0),
						     number("preemptions", 0),
						     false};
	for (char *list = text("values", ""); list && *list;)
		sample.values[sample.value_count++] = strtoull(strsep(&list, ","), NULL, 0);
	for (uint64_t i = number("count", 1); i; i--) {
		write_sample(log_file, &sample);
		clocks_us[sample.thread] += (uint64_t)sample.delta_us;
	}
	if (clocks_us[sample.thread] > latest_us)
		latest_us = clocks_us[sample.thread];
}

static uint64_t time_us(void)
{
	return raw("at_ms", NULL) ? 1000 * number("at_ms", 0) : latest_us;
}

static bool add_record(const char *kind)
{
	if (!strcmp(kind, "event"))
		add_event();
	else if (!strcmp(kind, "thread"))
		add_thread();
	else if (!strcmp(kind, "sample"))
		add_samples();
	else if (!strcmp(kind, "function"))
		add_function();
	else if (!strcmp(kind, "runtime"))
		write_runtime(log_file,
			      &(struct log_runtime){number("language", LOG_LANGUAGE_PYTHON),
						    number("status", LOG_RUNTIME_OK),
						    text("name", "")});
	else if (!strcmp(kind, "free"))
		write_numbers(log_file, LOG_FREE,
			      (uint64_t[]){number("event", 0), number("token", 0), time_us() + 1},
			      raw("at_ms", NULL) ? 3 : 2);
	else if (!strcmp(kind, "total"))
		write_numbers(log_file, LOG_TOTAL,
			      (uint64_t[]){number("event", 0), number("total", 0)}, 2);
	else if (!strcmp(kind, "unplaced"))
		write_numbers(log_file, LOG_UNPLACED,
			      (uint64_t[]){number("thread", 0), time_us(), number("cause", 0),
					   MS * number("ms", 1)},
			      4);
	else if (!strcmp(kind, "clock"))
		write_numbers(log_file, LOG_CLOCK,
			      (uint64_t[]){time_us(), MS * number("cpu_ms", 0)}, 2);
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	char *line = NULL;
	bool needs_event = false;
	for (size_t size; argc == 2 && getline(&line, &size, stdin) > 0;) {
		word_count = 0;
		for (char *word = strtok(line, " \t\n"); word && word_count < MAX_WORDS;
		     word = strtok(NULL, " \t\n"))
			words[word_count++] = word;
		if (!word_count)
			continue;
		if (needs_event && strcmp(words[0], "event") != 0)
			write_event(log_file, &(struct log_event){.name = "cpu", .period = MS});
		needs_event = !strcmp(words[0], "log");
		if (needs_event) {
			start_log(argv[1]);
		} else if (!log_file || !add_record(words[0])) {
			fprintf(stderr, "write_logs: unexpected '%s'\n", words[0]);
			return 2;
		}
	}
	if (!log_file)
		fputs("usage: write_logs DIR < DESCRIPTION\n", stderr);
	finish_log();
	return log_file ? 0 : 2;
}
