#include <inttypes.h>
#include <string.h>

#include "log/names.h"
#include "log/reader.h"
#include "log/syscalls.h"
#include "profile/load/recording.h"
#include "psym/cli/load.h"
#include "psym/cli/options.h"
#include "psym/dump/line.h"
#include "psym/ui/terminal.h"

static bool as_json, headers_only;

static void dump_header(struct dump_line *line, const struct log_input *file)
{
	const struct log_header *header = &file->header;
	AUTO_FREE char *run = xformat("%016" PRIx64, header->run);
	dump_begin(line, 0, "header");
	dump_text(line, "log", file->path);
	dump_text(line, "comm", log_comm(header).text);
	dump_text(line, "run", run);
	dump_word(line, "state", log_state_name(header->state));
#define FIELD(name) dump_number(line, #name, header->name)
	FIELD(version);
	FIELD(pid);
	FIELD(parent_pid);
	FIELD(pid_namespace);
	FIELD(machine);
	FIELD(flags);
	FIELD(segment_size);
	FIELD(segment_count);
	FIELD(start_realtime_ns);
	FIELD(start_ns);
	FIELD(end_ns);
	FIELD(cpu_at_start_ns);
	FIELD(cpu_begin_ns);
	FIELD(cpu_end_ns);
	FIELD(cpu_paused_ns);
	FIELD(system_cpu_ns);
	FIELD(children_cpu_ns);
	FIELD(frequency);
	FIELD(engine);
	FIELD(engine_reason);
	FIELD(engine_errno);
	FIELD(disk_errno);
	FIELD(ending);
	FIELD(ending_code);
	FIELD(unwinder);
	FIELD(is_locked);
	FIELD(met_max_total);
#undef FIELD
	dump_number(line, "removed_logs", header->removals.logs);
	dump_number(line, "removed_cpu_ns", header->removals.cpu_ns);
	dump_number(line, "removed_until_ns", header->removals.until_ns);
	dump_begin_list(line, "lost");
	for (size_t i = 0; i < LOG_LOSS_CAUSES; i++)
		dump_number(line, NULL, header->lost[i]);
	dump_end_list(line);
	dump_end(line);
}

static void dump_process(struct dump_line *line, const struct log_process *process)
{
	dump_begin_list(line, "command");
	for (size_t at = 0; at < process->command.size;
	     at += strlen(process->command.text + at) + 1)
		dump_text(line, NULL, process->command.text + at);
	dump_end_list(line);
	dump_text(line, "host", process->host.text);
}

static void dump_event(struct dump_line *line, const struct log_event *event)
{
	dump_number(line, "event", event->id);
	dump_text(line, "name", event->name);
	dump_word(line, "unit", log_unit_name(event->unit));
	dump_number(line, "period", event->period);
	dump_word(line, "status", log_status_name(event->status));
	dump_text(line, "note", event->note);
	dump_begin_list(line, "values");
	for (size_t i = 0; i < event->value_count; i++)
		dump_text(line, NULL, event->value_names[i]);
	dump_end_list(line);
}

static void dump_module(struct dump_line *line, const struct log_module *module)
{
	char build_id[2 * LOG_MAX_BUILD_ID + 1] = "";
	for (size_t i = 0; i < module->build_id.size; i++)
		snprintf(build_id + 2 * i, 3, "%02x", (uint8_t)module->build_id.text[i]);
	dump_number(line, "module", module->id);
	dump_text(line, "path", module->path);
	dump_word(line, "build_id", build_id);
	dump_number(line, "flags", module->flags);
	dump_number(line, "time_us", module->time_us);
	dump_address(line, "bias", module->bias);
	dump_number(line, "file_size", module->file_size);
	dump_number(line, "mtime_ns", module->mtime_ns);
	if (module->content_hash)
		dump_number(line, "content_hash", module->content_hash);
	dump_begin_list(line, "loads");
	for (size_t i = 0; i < module->load_count; i++) {
		dump_begin_list(line, NULL);
		dump_address(line, NULL, module->loads[i].elf_addr);
		dump_address(line, NULL, module->loads[i].size);
		dump_address(line, NULL, module->loads[i].file_offset);
		dump_number(line, NULL, module->loads[i].flags);
		dump_end_list(line);
	}
	dump_end_list(line);
}

static void dump_thread(struct dump_line *line, const struct log_thread_record *thread)
{
	dump_number(line, "thread", thread->id);
	dump_number(line, "tid", thread->tid);
	dump_number(line, "time_us", thread->time_us);
	dump_text(line, "name", thread->name);
	dump_text(line, "label", thread->label);
}

static void dump_function(struct dump_line *line, const struct log_function *function)
{
	dump_number(line, "function", function->id);
	dump_word(line, "language", log_language_name(function->language));
	dump_text(line, "name", function->name);
	dump_text(line, "file", function->file);
	dump_number(line, "first_line", function->first_line);
}

static void dump_frame(struct dump_line *line, const struct log_frame *frame)
{
	if (frame->module == LOG_IN_FUNCTION) {
		dump_word(line, NULL, "function");
		dump_number(line, NULL, frame->address);
		dump_number(line, NULL, frame->line);
	} else if (frame->module == LOG_IN_MARK) {
		dump_word(line, NULL, "mark");
		dump_text(line, NULL, log_mark_name(frame->address));
	} else {
		dump_number(line, NULL, frame->module);
		dump_address(line, NULL, frame->address);
	}
}

static void dump_stack(struct dump_line *line, const struct log_stack *stack)
{
	dump_number(line, "first", stack->first);
	dump_number(line, "parent", stack->parent);
	dump_begin_list(line, "frames");
	for (size_t i = 0; i < stack->count; i++) {
		dump_begin_list(line, NULL);
		dump_frame(line, &stack->frames[i]);
		dump_end_list(line);
	}
	dump_end_list(line);
}

static void dump_evidence(struct dump_line *line, const struct tick_evidence *tick)
{
	dump_word(line, "tick", tick->is_system_only ? "system" : "all");
	dump_number(line, "tick_us", tick->tick_us);
	dump_number(line, "met", tick->met);
	dump_number(line, "elapsed", tick->elapsed);
	dump_number(line, "sleeps", tick->sleeps);
	dump_number(line, "preemptions", tick->preemptions);
}

static void dump_sample(struct dump_line *line, const struct log_sample *sample, uint16_t machine)
{
	dump_number(line, "thread", sample->thread);
	dump_number(line, "time_us", sample->time_us);
	dump_number(line, "node", sample->node);
	dump_number(line, "event", sample->event);
	dump_number(line, "weight", sample->weight);
	dump_word(line, "activity", log_activity_name(sample->activity));
	if (sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED)
		dump_number(line, "cause", sample->cause);
	const char *call = syscall_name(machine, sample->cause - LOG_CAUSE_SYSCALL);
	if (call)
		dump_word(line, "syscall", call);
	if (sample->is_inferred)
		dump_word(line, "stack", "inferred");
	if (sample->futex)
		dump_address(line, "futex", sample->futex);
	if (sample->tick.tick_us)
		dump_evidence(line, &sample->tick);
	if (!sample->value_count)
		return;
	dump_begin_list(line, "values");
	for (size_t i = 0; i < sample->value_count; i++)
		dump_number(line, NULL, sample->values[i]);
	dump_end_list(line);
}

static void dump_record(struct dump_line *line, const struct log_record *record, uint16_t machine)
{
	dump_begin(line, record->offset, log_kind_name(record->kind));
	dump_number(line, "size", record->size);
	switch (record->kind) {
	case LOG_SEGMENT_START:
		dump_number(line, "sequence", record->segment.sequence);
		dump_number(line, "start_ns", record->segment.start_ns);
		dump_number(line, "cpu_ns", record->segment.cpu_ns);
		break;
	case LOG_PROCESS:
		dump_process(line, &record->process);
		break;
	case LOG_EVENT:
		dump_event(line, &record->event);
		break;
	case LOG_MODULE:
		dump_module(line, &record->module);
		break;
	case LOG_UNLOAD:
		dump_number(line, "module", record->unload.module);
		dump_number(line, "time_us", record->unload.time_us);
		break;
	case LOG_THREAD:
		dump_thread(line, &record->thread);
		break;
	case LOG_FUNCTION:
		dump_function(line, &record->function);
		break;
	case LOG_RUNTIME:
		dump_word(line, "language", log_language_name(record->runtime.language));
		dump_word(line, "status", log_runtime_status_name(record->runtime.status));
		dump_text(line, "name", record->runtime.name);
		break;
	case LOG_STACK:
		dump_stack(line, &record->stack);
		break;
	case LOG_TITLE:
		dump_text(line, "title", record->title.text);
		break;
	case LOG_SAMPLE:
	case LOG_HOLD:
		dump_sample(line, &record->sample, machine);
		break;
	case LOG_LABEL_TIME:
		dump_number(line, "thread", record->label_time.thread);
		dump_number(line, "set_ns", record->label_time.set_ns);
		break;
	case LOG_UNPLACED:
		dump_number(line, "thread", record->unplaced.thread);
		dump_number(line, "time_us", record->unplaced.time_us);
		dump_number(line, "cause", record->unplaced.cause);
		dump_word(line, "cause_name",
			  record->unplaced.cause == LOG_UNPLACED_SYSTEM
				  ? "system"
				  : cause_texts[cause_of_record(record->unplaced.cause)].key);
		dump_number(line, "cpu_ns", record->unplaced.cpu_ns);
		break;
	case LOG_RESIDENT:
		dump_number(line, "start_bytes", record->resident.start_bytes);
		dump_number(line, "peak_bytes", record->resident.peak_bytes);
		dump_number(line, "python_uses_malloc", record->resident.python_uses_malloc);
		break;
	case LOG_CLOCK:
		dump_number(line, "time_us", record->clock.time_us);
		dump_number(line, "cpu_ns", record->clock.cpu_ns);
		break;
	case LOG_FREE:
	case LOG_TOTAL:
		dump_number(line, "event", record->tally.event);
		dump_number(line, record->kind == LOG_FREE ? "token" : "total",
			    record->tally.value);
		if (record->tally.has_time)
			dump_number(line, "time_us", record->tally.time_us);
		break;
	default:
		dump_number(line, "number", record->kind);
		break;
	}
	dump_end(line);
}

static void dump_log(const struct log_input *file)
{
	struct dump_line line = {.json = {.out = stdout}, .as_json = as_json};
	dump_header(&line, file);
	if (headers_only)
		return;
	struct log_reader *reader;
	check(log_reader_open(file, &reader));
	for (struct log_record record; log_next(reader, &record);)
		dump_record(&line, &record, file->header.machine);
	fflush(stdout);
	if (log_damage(reader))
		warning(error_new("%s is %s", file->path, log_damage(reader)));
	log_reader_close(reader);
}

static int run_dump(const struct arguments *arguments)
{
	struct recording recording;
	check(recording_open(recording_paths(arguments->operands), &arguments->options,
			     &recording));
	progress_end();
	print_notices(&recording.notices);
	for (size_t i = 0; i < recording.logs.count; i++)
		dump_log(&recording.logs.at[i].file);
	recording_close(&recording);
	return EXIT_SUCCESS;
}

static const struct flag flags[] = {
	{"json", 0, FLAG_SWITCH, &as_json, NULL, "write one JSON object per line"},
	{"headers", 0, FLAG_SWITCH, &headers_only, NULL, "only each log's header"},
	{0},
};

const struct command dump_command = {
	.name = "dump",
	.operands = "[DIR...]",
	.summary = "print a recording's raw records",
	.details = "Each line has a record's offset in its log, its kind and its fields.\n",
	.examples = "psym dump | less\n"
		    "psym dump --all-runs --headers\n"
		    "psym dump --json | jq -r 'select(.kind == \"module\").path'\n",
	.flags = flags,
	.traits = TAKES_RUNS,
	.run = run_dump,
};
