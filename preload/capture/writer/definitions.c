#include "capture/writer/definitions.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/sys.h"
#include "capture/names/save_names.h"
#include "capture/writer/log.h"
#include "self/process.h"

enum { LONGEST_TEXT = 512 };

static struct event *events[LOG_MAX_EVENTS];
static uint32_t event_count, process_epoch, events_epoch;

uint64_t log_time_us(uint64_t time_ns)
{
	return time_ns > process.start_ns ? (time_ns - process.start_ns) / 1000 : 0;
}

static void record_text(struct record *record, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	record_bytes(record, text, MIN(length, LONGEST_TEXT));
}

bool definitions_add_event(struct event *event)
{
	if (event_count == LOG_MAX_EVENTS)
		return false;
	event->id = event_count;
	events[event_count++] = event;
	return true;
}

void definitions_changed(void)
{
	events_epoch = 0;
}

static bool define_event(const struct event *event)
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
	return log_append(LOG_EVENT, &record);
}

bool define_process(void)
{
	if (process_epoch != log_epoch()) {
		struct utsname system = {0};
		struct record record;
		sys(SYS_uname, &system);
		record_start(&record);
		record_bytes(&record, process.command, process.command_size);
		record_text(&record, system.nodename);
		if (!log_append(LOG_PROCESS, &record))
			return false;
		process_epoch = log_epoch();
	}
	for (uint32_t i = 0; events_epoch != log_epoch() && i < event_count; i++)
		if (!define_event(events[i]))
			return false;
	events_epoch = log_epoch();
	return true;
}

bool define_module(struct module *module)
{
	if (module->log_epoch == log_epoch())
		return true;
	struct record record;
	record_start(&record);
	record_number(&record, module->id);
	record_number(&record, module->flags);
	record_number(&record, log_time_us(module->seen_ns));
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
	if (!log_append(LOG_MODULE, &record))
		return false;
	module->log_epoch = log_epoch();
	save_names_later(module);
	return true;
}

bool define_thread(struct log_thread *thread, uint64_t time_us)
{
	if (label_copy(&thread->given_label, thread->label))
		thread->epoch = 0;
	if (thread->epoch == log_epoch())
		return true;
	struct record record;
	record_start(&record);
	record_number(&record, thread->id);
	record_number(&record, thread->tid);
	record_number(&record, time_us);
	record_text(&record, thread->name);
	record_text(&record, thread->label);
	if (!log_append(LOG_THREAD, &record))
		return false;
	thread->epoch = log_epoch();
	thread->time_us = time_us;
	return true;
}
