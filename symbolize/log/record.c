#include "log/record.h"

#include <string.h>

#include "abi/varint.h"

/* After the first fault every field reads as zero, so that callers need not check each one. */
struct cursor {
	const uint8_t *at, *end;
	char *text;
	const char *fault;
};

static uint64_t refuse(struct cursor *cursor, const char *fault)
{
	if (!cursor->fault)
		cursor->fault = fault;
	cursor->at = cursor->end;
	return 0;
}

static inline uint64_t number(struct cursor *cursor)
{
	uint64_t value;
	if (varint_get(&cursor->at, cursor->end, &value))
		return value;
	return refuse(cursor, "a record ends inside a field");
}

static inline uint32_t below(struct cursor *cursor, uint64_t limit, const char *fault)
{
	uint64_t value = number(cursor);
	return (uint32_t)(value < limit ? value : refuse(cursor, fault));
}

/* For a field that was added later; 0 if the record ends before it. */
static uint64_t optional_number(struct cursor *cursor)
{
	return cursor->at < cursor->end ? number(cursor) : 0;
}

static uint32_t event_id(struct cursor *cursor)
{
	return below(cursor, LOG_MAX_EVENTS, "an event id is past the limit of 32");
}

static const char module_fault[] = "a module id is past the limit of 1,048,576";

static uint32_t module_id(struct cursor *cursor)
{
	return below(cursor, LOG_MAX_MODULES, module_fault);
}

static uint32_t thread_id(struct cursor *cursor)
{
	return below(cursor, LOG_MAX_THREADS, "a thread id is past the limit of 4,194,304");
}

static const char node_fault[] = "a node id is past the limit of 16,777,216";

static uint32_t node_id(struct cursor *cursor)
{
	return below(cursor, LOG_MAX_NODES, node_fault);
}

static struct log_bytes bytes(struct cursor *cursor)
{
	uint64_t size = number(cursor);
	if (size > (uint64_t)(cursor->end - cursor->at))
		size = refuse(cursor, "a string runs past its record");
	char *text = memcpy(cursor->text, cursor->at, size);
	text[size] = 0;
	cursor->at += size;
	cursor->text += size + 1;
	return (struct log_bytes){text, size};
}

static void decode_event(struct cursor *cursor, struct log_event *event)
{
	event->id = event_id(cursor);
	event->name = bytes(cursor).text;
	event->unit = below(cursor, LOG_UNIT_BYTES + 1, "an event has an unknown unit");
	event->period = number(cursor);
	event->status = below(cursor, LOG_EVENT_UNAVAILABLE + 1, "an event has an unknown status");
	event->note = bytes(cursor).text;
	struct log_bytes names = bytes(cursor);
	event->value_count = 0;
	for (size_t at = 0; at < names.size; at += strlen(names.text + at) + 1) {
		if (event->value_count == LOG_MAX_VALUES) {
			refuse(cursor, "an event is past the limit of 16 values");
			return;
		}
		event->value_names[event->value_count++] = names.text + at;
	}
}

static void decode_module(struct cursor *cursor, struct log_module *module, struct log_load *loads)
{
	module->id = module_id(cursor);
	module->flags = number(cursor);
	module->time_us = number(cursor);
	module->bias = number(cursor);
	module->file_size = number(cursor);
	module->mtime_ns = number(cursor);
	module->build_id = bytes(cursor);
	if (!module->id)
		refuse(cursor, "a module has id 0");
	if (module->build_id.size > LOG_MAX_BUILD_ID)
		refuse(cursor, "a build-id is past the limit of 64 bytes");
	module->path = bytes(cursor).text;
	module->loads = loads;
	module->load_count = below(cursor, LOG_MAX_BODY / 4, "a module has too many segments");
	for (uint32_t i = 0; i < module->load_count; i++) {
		loads[i].elf_addr = number(cursor);
		loads[i].size = number(cursor);
		loads[i].file_offset = number(cursor);
		loads[i].flags = number(cursor);
	}
	module->content_hash = optional_number(cursor);
}

static void decode_thread(struct cursor *cursor, struct log_thread_record *thread)
{
	thread->id = thread_id(cursor);
	thread->tid = below(cursor, UINT32_MAX, "a tid is impossible");
	thread->time_us = number(cursor);
	thread->name = bytes(cursor).text;
	thread->label = bytes(cursor).text;
}

static uint32_t line_number(struct cursor *cursor)
{
	return below(cursor, UINT32_MAX, "a line number is impossible");
}

static enum log_language language(struct cursor *cursor)
{
	uint64_t value = number(cursor);
	return value < LOG_LANGUAGES ? (enum log_language)value : LOG_LANGUAGE_NATIVE;
}

static void decode_function(struct cursor *cursor, struct log_function *function)
{
	function->id = below(cursor, UINT64_C(1) << 32, "a function id is impossible");
	function->language = language(cursor);
	function->first_line = line_number(cursor);
	function->name = bytes(cursor).text;
	function->file = bytes(cursor).text;
}

static void decode_runtime(struct cursor *cursor, struct log_runtime *runtime)
{
	runtime->language = language(cursor);
	runtime->status =
		below(cursor, LOG_RUNTIME_UNKNOWN_BUILD + 1, "a runtime has an unknown status");
	runtime->name = bytes(cursor).text;
}

static void decode_stack(struct cursor *cursor, struct log_stack *stack, struct log_frame *frames)
{
	stack->first = node_id(cursor);
	stack->parent = node_id(cursor);
	stack->count = below(cursor, LOG_MAX_BODY, "a stack has more frames than its record holds");
	stack->frames = frames;
	if (stack->first < LOG_FIRST_NODE)
		refuse(cursor, "a stack redefines a root");
	if (stack->first + stack->count > LOG_MAX_NODES)
		refuse(cursor, node_fault);
	struct log_frame frame = {0};
	for (uint32_t i = 0; i < stack->count && !cursor->fault; i++) {
		uint64_t step = number(cursor);
		frame.address += (uint64_t)unzigzag(step >> 1);
		if (step & 1)
			frame.module = below(cursor, LOG_IN_MARK + 1, module_fault);
		frame.line = frame.module == LOG_IN_FUNCTION ? line_number(cursor) : 0;
		frames[i] = frame;
	}
}

static void decode_evidence(struct cursor *cursor, struct tick_evidence *tick)
{
	static const char fault[] = "a tick's evidence is impossible";
	tick->tick_us = below(cursor, 1000000, fault);
	uint32_t met = below(cursor, 1 << 21, fault);
	tick->met = met / 2;
	tick->is_system_only = met % 2;
	tick->elapsed = below(cursor, UINT64_C(1) << 32, fault);
	tick->sleeps = below(cursor, UINT64_C(1) << 32, fault);
	tick->preemptions = below(cursor, UINT64_C(1) << 32, fault);
	if (tick->tick_us && !tick->met)
		refuse(cursor, fault);
}

static void decode_sample(struct cursor *cursor, struct log_sample *sample,
			  const uint32_t *value_counts)
{
	sample->thread = thread_id(cursor);
	sample->delta_us = unzigzag(number(cursor));
	sample->node = node_id(cursor);
	uint32_t what = below(cursor, LOG_MAX_EVENTS << 3, "an event id is past the limit of 32");
	sample->event = what >> 3;
	sample->activity = what % LOG_INFERRED;
	sample->is_inferred = what & LOG_INFERRED;
	sample->periods = number(cursor);
	bool has_cause = sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED;
	sample->cause = has_cause ? number(cursor) : 0;
	sample->value_count = value_counts[sample->event];
	for (uint32_t i = 0; i < sample->value_count; i++)
		sample->values[i] = number(cursor);
	sample->futex = optional_number(cursor);
	sample->tick = (struct tick_evidence){0};
	if (cursor->at + 1 < cursor->end) /* more than the padding */
		decode_evidence(cursor, &sample->tick);
}

static void decode_tally(struct cursor *cursor, struct log_tally *tally, bool is_free)
{
	tally->event = event_id(cursor);
	tally->value = number(cursor);
	uint64_t time = is_free ? optional_number(cursor) : 0;
	tally->has_time = time;
	tally->time_us = time - tally->has_time;
}

const char *log_decode(struct log_decoder *decoder, const struct raw_record *raw,
		       struct log_record *record)
{
	struct cursor cursor = {raw->body, raw->end, decoder->text, NULL};
	record->kind = raw->kind;
	record->offset = raw->offset;
	record->size = (uint32_t)(raw->end - raw->body) + sizeof(uint16_t);
	switch (raw->kind) {
	case LOG_PROCESS:
		record->process.command = bytes(&cursor);
		record->process.host = bytes(&cursor);
		break;
	case LOG_EVENT:
		decode_event(&cursor, &record->event);
		if (!cursor.fault)
			decoder->value_counts[record->event.id] = record->event.value_count;
		break;
	case LOG_MODULE:
		decode_module(&cursor, &record->module, decoder->loads);
		break;
	case LOG_UNLOAD:
		record->unload.module = module_id(&cursor);
		record->unload.time_us = number(&cursor);
		break;
	case LOG_THREAD:
		decode_thread(&cursor, &record->thread);
		break;
	case LOG_FUNCTION:
		decode_function(&cursor, &record->function);
		break;
	case LOG_RUNTIME:
		decode_runtime(&cursor, &record->runtime);
		break;
	case LOG_STACK:
		decode_stack(&cursor, &record->stack, decoder->frames);
		break;
	case LOG_TITLE:
		record->title = bytes(&cursor);
		break;
	case LOG_SAMPLE:
	case LOG_HOLD:
		decode_sample(&cursor, &record->sample, decoder->value_counts);
		break;
	case LOG_FREE:
	case LOG_TOTAL:
		decode_tally(&cursor, &record->tally, raw->kind == LOG_FREE);
		break;
	case LOG_UNPLACED:
		record->unplaced.thread = thread_id(&cursor);
		record->unplaced.time_us = number(&cursor);
		record->unplaced.cause = number(&cursor);
		record->unplaced.cpu_ns = number(&cursor);
		break;
	case LOG_RESIDENT:
		record->resident.start_bytes = number(&cursor);
		record->resident.peak_bytes = number(&cursor);
		record->resident.python_uses_malloc = number(&cursor);
		break;
	case LOG_LABEL_TIME:
		record->label_time.thread = thread_id(&cursor);
		record->label_time.set_ns = number(&cursor);
		break;
	case LOG_CLOCK:
		record->clock.time_us = number(&cursor);
		record->clock.cpu_ns = number(&cursor);
		break;
	default:
		break;
	}
	return cursor.fault;
}

size_t log_program_size(const struct log_process *process)
{
	const char *name = process->command.text;
	return strchr(name, ' ') ? 0 : strlen(name);
}
