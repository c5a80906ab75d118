/* The capture library with targets other than the process that runs it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/modules/mappings.h"
#include "capture/modules/view.h"
#include "capture/perf/ring.h"
#include "capture/unwind/unwind.h"
#include "capture/writer/writer.h"

#ifndef PSYM
#define PSYM "psym"
#endif

enum { STACK_COPY_BYTES = 16 << 10, SAMPLES = 3 };

/* What a child leaves for its parent before it stops, as the kernel would for a sample. */
struct snapshot {
	struct registers registers;
	size_t size;
	uint64_t stack[STACK_COPY_BYTES / 8];
};

struct child {
	struct target target;
	struct log_writer writer;
	struct event event;
	struct writer_thread thread;
	struct snapshot *snapshot;
	struct stack stack;
	uint64_t sps[LOG_MAX_DEPTH];
};

extern char *__libc_stack_end;

#define LINK(name, callee)                                                                         \
	__attribute__((noinline)) static void name(struct snapshot *snapshot)                      \
	{                                                                                          \
		callee(snapshot);                                                                  \
		__asm__ volatile("" : : "i"(__LINE__) : "memory");                                 \
	}

__attribute__((noinline)) static void stop_here(struct snapshot *snapshot)
{
	static ucontext_t context;
	getcontext(&context);
	arch_registers_from_context(&snapshot->registers, &context);
	snapshot->size = __libc_stack_end - (char *)snapshot->registers.sp;
	memcpy(snapshot->stack, (void *)snapshot->registers.sp, snapshot->size);
	raise(SIGSTOP);
	__asm__ volatile("" : : : "memory");
}

LINK(peel_apples, stop_here)
LINK(bake_pie, peel_apples)
LINK(boil_plums, stop_here)
LINK(make_jam, boil_plums)

/* The children are recorded from files and copies alone. */
static bool read_nothing(struct target *target, uint64_t runtime_addr, void *buffer, size_t size)
{
	(void)target, (void)runtime_addr, (void)buffer, (void)size;
	return false;
}

static bool is_never_readable(struct target *target, uint64_t runtime_addr)
{
	return read_nothing(target, runtime_addr, NULL, 0);
}

static struct module *find_module(struct module_view *view, uint64_t runtime_addr, bool is_live)
{
	(void)is_live;
	return module_table_find(&view->target->modules, runtime_addr);
}

static int open_module(const struct target *target, const struct module *module)
{
	(void)target;
	return module_reopen(module, module->path);
}

static long run_job(long (*job)(void *), void *argument)
{
	return job(argument);
}

static void add_mapping(void *context, const struct mapping *mapping)
{
	struct target *target = context;
	struct stat status;
	int fd = mapping->inode ? open(mapping->path, O_RDONLY) : -1;
	if (fd < 0)
		return;
	assert_int_equal(fstat(fd, &status), 0);
	const uint8_t *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
	const Elf64_Phdr *headers = (const Elf64_Phdr *)(file + header->e_phoff), *code = headers;
	while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
		code++;
	struct module *module = module_table_add(&target->modules);
	module_describe(module, headers, header->e_phnum,
			mapping->start - (code->p_vaddr & -target->page_size), target->page_size,
			file, status.st_size);
	module_set_path(module, mapping->path);
	module_set_file(module, fd, &status);
	close(fd);
	module->permanent = true;
	module_table_set_loaded(&target->modules, module, true);
}

static void start_child(struct child *child, void (*work)(struct snapshot *), const char *folder,
			size_t unused_ids)
{
	static const struct target_ops ops = {.read = read_nothing,
					      .can_read = is_never_readable,
					      .find_module = find_module,
					      .open_module = open_module,
					      .with_fds = run_job};
	static struct settings settings;
	settings_set_defaults(&settings);
	child->snapshot = mmap(NULL, sizeof *child->snapshot, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int pid = fork(), status;
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(child->snapshot);
		_exit(0);
	}
	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
	struct target *target = &child->target;
	*target = (struct target){
		.ops = &ops,
		.pid = pid,
		.root = "",
		.page_size = getpagesize(),
		.identity = {.pid = pid, .run = 1, .name = "child", .command = "", .cwd = ""},
		.recorder_path = "/"};
	snprintf(target->proc, sizeof target->proc, "/proc/%d", pid);
	while (unused_ids--)
		module_table_add(&target->modules);
	assert_int_equal(mappings_visit(target->proc, add_mapping, target), 0);
	child->event = (struct event){.name = "cpu", .unit = LOG_UNIT_NS, .period = 1000000};
	child->thread.tid = pid;
	child->stack.sps = child->sps;
	writer_start(&child->writer, target, &settings, folder, 0);
	assert_true(writer_add_event(&child->writer, &child->event));
}

static void take_sample(struct child *child)
{
	const struct snapshot *snapshot = child->snapshot;
	const struct stack *stack = &child->stack;
	uint64_t sp = snapshot->registers.sp;
	struct stack_memory memory;
	stack_memory_in_ring(&memory, &child->target, 0, sp, snapshot->size, snapshot->stack, 0, 0);
	memset(child->sps, 0, sizeof child->sps);
	unwind_stack(&snapshot->registers, &memory, 1, &child->stack);
	assert_true(stack->complete);
	assert_int_equal(stack->sps[0], sp);
	for (size_t i = 1; i < stack->depth; i++) {
		assert_int_equal(frame_kind(stack->frames[i]), FRAME_NATIVE);
		assert_in_range(stack->sps[i], stack->sps[i - 1] + 1, sp + snapshot->size);
#ifdef __x86_64__
		const struct module *module =
			modules_by_id(&child->target, frame_module_id(stack->frames[i]));
		assert_int_equal(snapshot->stack[(stack->sps[i] - sp) / 8 - 1],
				 module->start + frame_offset(stack->frames[i]) + 1);
#endif
	}
	struct sample sample = {.event = &child->event, .weight = 1};
	assert_true(writer_sample(&child->writer, &child->thread, &sample, stack));
}

static void assert_log_holds(const struct child *child, const char *folder, const char *ending)
{
	char command[512], line[1024];
	snprintf(command, sizeof command, PSYM " export --format folded --pid %d %s",
		 child->target.pid, folder);
	FILE *output = popen(command, "r");
	assert_non_null(fgets(line, sizeof line, output));
	assert_non_null(strstr(line, "_start;"));
	assert_non_null(strstr(line, ending));
	assert_null(fgets(line, sizeof line, output));
	assert_int_equal(pclose(output), 0);
}

/* The same modules have different ids in the two, so nothing can be shared unnoticed. */
static void two_stopped_children_are_recorded_into_two_logs_from_one_process(void **state)
{
	(void)state;
	static struct child children[2];
	char folder[] = "/tmp/test_capture-XXXXXX", command[64];
	assert_non_null(mkdtemp(folder));
	start_child(&children[0], bake_pie, folder, 0);
	start_child(&children[1], make_jam, folder, 1);
	for (int i = 0; i < 2 * SAMPLES; i++)
		take_sample(&children[i % 2]);
	for (int i = 0; i < 2; i++) {
		kill(children[i].target.pid, SIGKILL);
		waitpid(children[i].target.pid, NULL, 0);
		writer_close(&children[i].writer);
		target_free(&children[i].target);
	}
	assert_log_holds(&children[0], folder, ";bake_pie;peel_apples;stop_here 3");
	assert_log_holds(&children[1], folder, ";make_jam;boil_plums;stop_here 3");
	snprintf(command, sizeof command, "rm -r %s", folder);
	assert_int_equal(system(command), 0);
}

static void a_sample_is_decoded_across_the_end_of_its_ring_and_refused_when_cut(void **state)
{
	(void)state;
	enum { WORDS = 16, START = 11 };
	const uint64_t type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
			      PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	const uint64_t words[] = {PERF_RECORD_SAMPLE | 88ull << 48,
				  7 | 8ull << 32,
				  99,
				  2,
				  0xa,
				  0xb,
				  PERF_SAMPLE_REGS_ABI_NONE,
				  16,
				  0xc,
				  0xd,
				  8};
	static struct {
		struct perf_event_mmap_page page;
		uint64_t words[WORDS];
	} ring = {{.data_offset = sizeof ring.page,
		   .data_tail = 8 * START,
		   .data_head = 8 * START + sizeof words},
		  {0}};
	for (size_t i = 0; i < sizeof words / 8; i++)
		ring.words[(START + i) % WORDS] = words[i];
	struct perf_reader reader;
	struct perf_record record;
	struct perf_sample sample;
	perf_reader_start(&reader, &ring.page, sizeof ring.words);
	assert_true(perf_reader_next(&reader, &record) &&
		    perf_decode_sample(&record, type, &sample));
	assert_true(sample.pid == 7 && sample.tid == 8 && sample.time_ns == 99);
	assert_int_equal(perf_record_word(&record, sample.callchain_index + 1), 0xb);
	assert_int_equal(perf_record_word(&record, sample.stack_index), 0xc);
	assert_int_equal(sample.stack_size, 8);
	record.header.size -= 8;
	assert_false(perf_decode_sample(&record, type, &sample));
	assert_false(perf_reader_next(&reader, &record));
	perf_reader_release(&reader);
	assert_int_equal(ring.page.data_tail, ring.page.data_head);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_stopped_children_are_recorded_into_two_logs_from_one_process),
		cmocka_unit_test(
			a_sample_is_decoded_across_the_end_of_its_ring_and_refused_when_cut),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
