#include "capture/writer/definitions.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/sys.h"
#include "capture/runtimes/state.h"
#include "capture/writer/log.h"

enum { LONGEST_TEXT = 512 };

uint64_t writer_time_us(const struct log_writer *writer, uint64_t time_ns)
{
	return time_ns > writer->header.start_ns ? (time_ns - writer->header.start_ns) / 1000 : 0;
}

static void record_text(struct record *record, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	record_bytes(record, text, MIN(length, LONGEST_TEXT));
}

bool writer_add_event(struct log_writer *writer, struct event *event)
{
	if (writer->event_count == LOG_MAX_EVENTS)
		return false;
	event->id = writer->event_count;
	writer->events[writer->event_count++] = event;
	return true;
}

void writer_events_changed(struct log_writer *writer)
{
	writer->events_epoch = 0;
}

static bool define_event(struct log_writer *writer, const struct event *event)
{
	struct record record;
	record_start(&record);
	record_number(&record, event->id);
	record_text(&record, event->name);
	record_number(&record, event->unit);
	record_number(&record, event->period);
	record_number(&record, event->status);
	record_text(&record, event->note);
	record_bytes(&record, event->value_names, MIN(event->value_names_size, LONGEST_TEXT));
	return writer_append(writer, LOG_EVENT, &record);
}

static bool define_runtimes(struct log_writer *writer, const struct runtimes *runtimes)
{
	for (size_t language = 0; language < LOG_LANGUAGES; language++) {
		const struct runtime_report *report = &runtimes->reports[language];
		struct defined_runtime *defined = &writer->runtimes[language];
		uint32_t revision = report->revision;
		if (!revision || (defined->epoch == writer->epoch && defined->revision == revision))
			continue;
		struct record record;
		record_start(&record);
		record_number(&record, language);
		record_number(&record, report->status);
		record_text(&record, report->name);
		if (!writer_append(writer, LOG_RUNTIME, &record))
			return false;
		*defined = (struct defined_runtime){writer->epoch, revision};
	}
	return true;
}

static bool define_title(struct log_writer *writer)
{
	if (!writer->title[0] || writer->title_epoch == writer->epoch)
		return true;
	struct record record;
	record_start(&record);
	record_text(&record, writer->title);
	if (!writer_append(writer, LOG_TITLE, &record))
		return false;
	writer->title_epoch = writer->epoch;
	return true;
}

bool define_process(struct log_writer *writer)
{
	const struct identity *identity = &writer->target->identity;
	if (writer->process_epoch != writer->epoch) {
		struct utsname system = {0};
		struct record record;
		sys(SYS_uname, &system);
		record_start(&record);
		record_bytes(&record, identity->command, identity->command_size);
		record_text(&record, system.nodename);
		if (!writer_append(writer, LOG_PROCESS, &record))
			return false;
		writer->process_epoch = writer->epoch;
	}
	for (uint32_t i = 0; writer->events_epoch != writer->epoch && i < writer->event_count; i++)
		if (!define_event(writer, writer->events[i]))
			return false;
	writer->events_epoch = writer->epoch;
	return define_title(writer) &&
	       (!writer->target->runtimes || define_runtimes(writer, writer->target->runtimes));
}

bool define_module(struct log_writer *writer, struct module *module)
{
	if (module->log_epoch == writer->epoch)
		return true;
	struct record record;
	record_start(&record);
	record_number(&record, module->id);
	record_number(&record, module->flags);
	record_number(&record, writer_time_us(writer, module->seen_ns));
	record_number(&record, module->bias);
	record_number(&record, module->file_size);
	record_number(&record, module->mtime_ns);
	record_bytes(&record, module->build_id, module->build_id_size);
	record_bytes(&record, module->path, strlen(module->path));
	record_number(&record, module->load_count);
	for (size_t i = 0; i < module->load_count; i++) {
		record_number(&record, module->loads[i].elf_addr);
		record_number(&record, module->loads[i].size);
		record_number(&record, module->loads[i].file_offset);
		record_number(&record, module->loads[i].flags);
	}
	record_number(&record, module->content_hash);
	if (!writer_append(writer, LOG_MODULE, &record))
		return false;
	module->log_epoch = writer->epoch;
	module->wants_names = true;
	if (!module->has_saved_names)
		writer->names.is_wanted = true;
	return true;
}

bool define_function(struct log_writer *writer, uint32_t id, bool *is_known)
{
	struct function_table *functions = &writer->target->runtimes->functions;
	struct function_name name;
	*is_known = functions_get(functions, id, &name);
	if (!*is_known || *functions_epoch(functions, id) == writer->epoch)
		return true;
	struct record record;
	record_start(&record);
	record_number(&record, id);
	record_number(&record, name.language);
	record_number(&record, name.first_line);
	record_bytes(&record, name.name, name.name_size);
	record_bytes(&record, name.file, name.file_size);
	if (!writer_append(writer, LOG_FUNCTION, &record))
		return false;
	*functions_epoch(functions, id) = writer->epoch;
	return true;
}

bool define_thread(struct log_writer *writer, struct writer_thread *thread, uint64_t time_us)
{
	if (label_copy(&thread->given_label, thread->label))
		thread->epoch = 0;
	uint32_t epoch = writer->epoch + writer->backlog.drains;
	if (thread->epoch == epoch)
		return true;
	struct record record;
	record_start(&record);
	record_number(&record, thread->id);
	record_number(&record, thread->tid);
	record_number(&record, time_us);
	record_text(&record, thread->name);
	record_text(&record, thread->label);
	if (!writer_append(writer, LOG_THREAD, &record))
		return false;
	thread->epoch = epoch;
	thread->time_us = time_us;
	return true;
}
