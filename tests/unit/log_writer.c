#include "unit/log_writer.h"

#include <elf.h>
#include <string.h>

#include "abi/varint.h"

enum { FRAMES_PER_RECORD = 128 };

struct body {
	uint8_t bytes[2 * LOG_MAX_BODY];
	size_t size;
};

static void put_number(struct body *body, uint64_t value)
{
	body->size = (size_t)(varint_put(body->bytes + body->size, value) - body->bytes);
}

static void put_bytes(struct body *body, const char *bytes, size_t size)
{
	put_number(body, size);
	if (size)
		memcpy(body->bytes + body->size, bytes, size);
	body->size += size;
}

static void put_string(struct body *body, const char *text)
{
	put_bytes(body, text, text ? strlen(text) : 0);
}

static void emit(FILE *out, unsigned kind, struct body *body)
{
	if (body->size % 2)
		body->bytes[body->size++] = 0;
	uint16_t word = (uint16_t)(kind << LOG_SIZE_BITS | (1 + body->size / 2));
	fwrite_unlocked(&word, sizeof word, 1, out);
	fwrite_unlocked(body->bytes, 1, body->size, out);
}

struct log_header writer_header(uint32_t pid, const char *comm)
{
	struct log_header header = {
		.version = LOG_VERSION,
		.header_size = sizeof header,
		.machine = EM_X86_64,
		.run = 1,
		.pid = pid,
		.start_realtime_ns = UINT64_C(1700000000000000000),
		.start_ns = 1000000000,
		.end_ns = 1000000000,
		.frequency = 1000,
		.state = LOG_EXITED,
		.engine = LOG_ENGINE_PERF,
	};
	memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
	memcpy(header.comm, comm, strnlen(comm, sizeof header.comm));
	return header;
}

void write_segment(FILE *out, uint64_t sequence, uint64_t start_ns, uint64_t cpu_ns)
{
	fwrite(&(struct log_segment){sequence, start_ns, cpu_ns}, sizeof(struct log_segment), 1,
	       out);
}

void write_start(FILE *out, const struct log_header *header)
{
	fwrite(header, sizeof *header, 1, out);
	write_segment(out, 1, header->start_ns, 0);
}

void write_process(FILE *out, const char *command, const char *host)
{
	struct body body = {0};
	size_t size = strlen(command) + 1;
	put_bytes(&body, command, size);
	for (size_t i = body.size - size; i < body.size; i++)
		if (body.bytes[i] == ' ')
			body.bytes[i] = 0;
	put_string(&body, host);
	emit(out, LOG_PROCESS, &body);
}

void write_event(FILE *out, const struct log_event *event)
{
	struct body body = {0};
	put_number(&body, event->id);
	put_string(&body, event->name);
	put_number(&body, event->unit);
	put_number(&body, event->period);
	put_number(&body, event->status);
	put_string(&body, event->note);
	char names[LOG_MAX_BODY], *end = names;
	for (size_t i = 0; i < event->value_count; i++)
		end = stpcpy(end, event->value_names[i]) + 1;
	put_bytes(&body, names, (size_t)(end - names));
	emit(out, LOG_EVENT, &body);
}

void write_module(FILE *out, const struct log_module *module)
{
	struct body body = {0};
	const uint64_t numbers[] = {module->id,	  module->flags,     module->time_us,
				    module->bias, module->file_size, module->mtime_ns};
	for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
		put_number(&body, numbers[i]);
	put_bytes(&body, module->build_id.text, module->build_id.size);
	put_string(&body, module->path);
	put_number(&body, module->load_count);
	for (size_t i = 0; i < module->load_count; i++) {
		put_number(&body, module->loads[i].elf_addr);
		put_number(&body, module->loads[i].size);
		put_number(&body, module->loads[i].file_offset);
		put_number(&body, module->loads[i].flags);
	}
	emit(out, LOG_MODULE, &body);
}

void write_thread(FILE *out, const struct log_thread_record *thread)
{
	struct body body = {0};
	put_number(&body, thread->id);
	put_number(&body, thread->tid);
	put_number(&body, thread->time_us);
	put_string(&body, thread->name);
	put_string(&body, thread->label);
	emit(out, LOG_THREAD, &body);
}

void write_function(FILE *out, const struct log_function *function)
{
	struct body body = {0};
	put_number(&body, function->id);
	put_number(&body, function->language);
	put_number(&body, function->first_line);
	put_string(&body, function->name);
	put_string(&body, function->file);
	emit(out, LOG_FUNCTION, &body);
}

void write_runtime(FILE *out, const struct log_runtime *runtime)
{
	struct body body = {0};
	put_number(&body, runtime->language);
	put_number(&body, runtime->status);
	put_string(&body, runtime->name);
	emit(out, LOG_RUNTIME, &body);
}

void write_stack(FILE *out, const struct log_stack *stack)
{
	for (uint32_t done = 0; done < stack->count;) {
		uint32_t left = stack->count - done;
		uint32_t count = left < FRAMES_PER_RECORD ? left : FRAMES_PER_RECORD;
		struct body body = {0};
		put_number(&body, stack->first + done);
		put_number(&body, done ? stack->first + done - 1 : stack->parent);
		put_number(&body, count);
		for (struct log_frame last = {0}; count--; last = stack->frames[done++]) {
			const struct log_frame *frame = &stack->frames[done];
			bool is_new = frame->module != last.module;
			put_number(&body,
				   zigzag((int64_t)(frame->address - last.address)) << 1 | is_new);
			if (is_new)
				put_number(&body, frame->module);
			if (frame->module == LOG_IN_FUNCTION)
				put_number(&body, frame->line);
		}
		emit(out, LOG_STACK, &body);
	}
}

void write_sample(FILE *out, const struct log_sample *sample)
{
	uint64_t numbers[12 + LOG_MAX_VALUES] = {
		sample->thread, zigzag(sample->delta_us), sample->node,
		sample->event << 3 | sample->activity, sample->periods};
	size_t count = 5;
	if (sample->activity == LOG_IN_SYSTEM || sample->activity == LOG_BLOCKED)
		numbers[count++] = sample->cause;
	for (size_t i = 0; i < sample->value_count; i++)
		numbers[count++] = sample->values[i];
	const struct tick_evidence *tick = &sample->tick;
	const uint64_t evidence[] = {0,
				     tick->tick_us,
				     2 * tick->met + tick->is_system_only,
				     tick->elapsed,
				     tick->sleeps,
				     tick->preemptions};
	for (size_t i = 0; tick->tick_us && i < sizeof evidence / sizeof *evidence; i++)
		numbers[count++] = evidence[i];
	write_numbers(out, LOG_SAMPLE, numbers, count);
}

void write_numbers(FILE *out, unsigned kind, const uint64_t *numbers, size_t count)
{
	struct body body;
	body.size = 0;
	for (size_t i = 0; i < count; i++)
		put_number(&body, numbers[i]);
	emit(out, kind, &body);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return limit ? random_next(state) % limit : 0;
}
