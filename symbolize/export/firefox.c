#include "export/firefox.h"

#include <string.h>

#include "base/intmap.h"
#include "export/firefox_tables.h"
#include "export/json_text.h"
#include "export/threads.h"

/* The first version in which threads share their tables. The viewer upgrades it on loading. */
enum { PROCESSED_VERSION = 60, GECKO_VERSION = 33 };

struct writer {
	struct json json;
	const struct profile *profile;
	struct thread_samples samples;
	char **pids;
	struct intmap tid_uses;
};

static double milliseconds(uint64_t ns)
{
	return (double)ns / 1e6;
}

/* The viewer tells tracks apart by id, but ours repeat: after exec or renaming, in containers. */
static char *unique_id(struct intmap *uses, uint32_t id)
{
	uint32_t *earlier = intmap_slot(uses, id);
	*earlier = *earlier == INTMAP_NONE ? 0 : *earlier + 1;
	return *earlier ? xformat("%u.%u", id, *earlier) : xformat("%u", id);
}

static void write_selection(struct writer *writer)
{
	if (!writer->profile->samples.count)
		return;
	json_begin_array(&writer->json, "initialSelectedThreads");
	json_uint(&writer->json, NULL, heaviest_thread_place(writer->profile, &writer->samples));
	json_end_array(&writer->json);
}

static void write_meta(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct json *json = &writer->json;
	json_begin_object(json, "meta");
	json_uint(json, "version", GECKO_VERSION);
	json_uint(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_text(json, "product", profile->processes.count ? profile->processes.at[0].comm : "");
	json_string(json, "importedFrom", "psamp");
	if (profile->processes.count)
		json_text(json, "arguments", profile->processes.at[0].command);
	bool is_timed = profile->unit == LOG_UNIT_NS && profile->period;
	json_double(json, "interval", is_timed ? milliseconds(profile->period) : 1);
	json_double(json, "startTime", milliseconds(profile->start_realtime_ns));
	json_uint(json, "processType", 0);
	json_uint(json, "stackwalk", 1);
	/* Or the viewer would send the libraries' ids to Mozilla's symbol server. */
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_begin_object(json, "sampleUnits");
	json_string(json, "time", "ms");
	json_string(json, "eventDelay", "ms");
	json_string(json, "threadCPUDelta", "ns");
	json_end_object(json);
	firefox_write_categories(json);
	json_empty_array(json, "markerSchema");
	write_selection(writer);
	json_end_object(json);
}

enum column { COLUMN_STACK, COLUMN_TIME, COLUMN_WEIGHT, COLUMN_CPU };

static void write_cell(struct writer *writer, enum column column,
		       const struct profile_sample *sample)
{
	const struct profile *profile = writer->profile;
	struct json *json = &writer->json;
	if (column == COLUMN_STACK)
		json_uint(json, NULL, sample->node);
	else if (column == COLUMN_TIME)
		json_double(json, NULL, milliseconds(sample->time_ns));
	else if (column == COLUMN_CPU)
		json_uint(json, NULL,
			  firefox_is_waiting(profile, sample->node) ? 0 : sample->weight);
	else if (profile->unit == LOG_UNIT_NS)
		json_double(json, NULL, milliseconds(sample->weight));
	else
		json_uint(json, NULL, sample->weight);
}

static void write_column(struct writer *writer, const char *key, enum column column, size_t thread)
{
	const struct thread_samples *samples = &writer->samples;
	json_begin_array(&writer->json, key);
	for (size_t i = samples->first[thread]; i < samples->first[thread + 1]; i++)
		write_cell(writer, column, &writer->profile->samples.at[samples->indexes[i]]);
	json_end_array(&writer->json);
}

static void write_samples(struct writer *writer, size_t thread)
{
	static const char *const weight_types[] = {
		[LOG_UNIT_NS] = "tracing-ms",
		[LOG_UNIT_COUNT] = "samples",
		[LOG_UNIT_BYTES] = "bytes",
	};
	json_begin_object(&writer->json, "samples");
	json_uint(&writer->json, "length", thread_sample_count(&writer->samples, thread));
	json_string(&writer->json, "weightType", weight_types[writer->profile->unit]);
	write_column(writer, "stack", COLUMN_STACK, thread);
	write_column(writer, "time", COLUMN_TIME, thread);
	write_column(writer, "weight", COLUMN_WEIGHT, thread);
	/* Without this the timeline would draw a thread as busy between its samples. */
	if (writer->profile->unit == LOG_UNIT_NS)
		write_column(writer, "threadCPUDelta", COLUMN_CPU, thread);
	json_end_object(&writer->json);
}

static void write_no_markers(struct json *json)
{
	static const char *const keys[] = {"data",    "name",  "startTime",
					   "endTime", "phase", "category"};
	json_begin_object(json, "markers");
	json_uint(json, "length", 0);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		json_empty_array(json, keys[i]);
	json_end_object(json);
}

static void write_thread(struct writer *writer, size_t index)
{
	const struct profile_thread *thread = &writer->profile->threads.at[index];
	const struct profile_process *process = &writer->profile->processes.at[thread->process];
	struct json *json = &writer->json;
	AUTO_FREE char *title = thread_title(thread);
	AUTO_FREE char *tid = unique_id(&writer->tid_uses, thread->tid);
	/* The viewer gives a process one main thread: the track that stands for the process. */
	bool is_main = thread->tid == process->pid && !strcmp(tid, writer->pids[thread->process]);
	json_begin_object(json, NULL);
	json_string(json, "name", title);
	json_string(json, "tid", tid);
	json_bool(json, "isMainThread", is_main);
	json_string(json, "pid", writer->pids[thread->process]);
	json_text(json, "processName", process->comm);
	json_string(json, "processType", "default");
	json_double(json, "processStartupTime", milliseconds(process->start_ns));
	json_null(json, "processShutdownTime");
	json_double(json, "registerTime", milliseconds(process->start_ns));
	json_null(json, "unregisterTime");
	json_empty_array(json, "pausedRanges");
	write_samples(writer, index);
	write_no_markers(json);
	json_end_object(json);
}

void firefox_write(FILE *out, const struct profile *profile)
{
	AUTO_FREE char **pids = xcalloc(profile->processes.count, sizeof *pids);
	struct intmap pid_uses = {0};
	for (size_t i = 0; i < profile->processes.count; i++)
		pids[i] = unique_id(&pid_uses, profile->processes.at[i].pid);
	intmap_free(&pid_uses);

	struct writer writer = {{.out = out}, profile, thread_samples_new(profile), pids, {0}};
	json_begin_object(&writer.json, NULL);
	write_meta(&writer);
	firefox_write_tables(&writer.json, profile);
	json_begin_array(&writer.json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++)
		if (thread_sample_count(&writer.samples, i))
			write_thread(&writer, i);
	json_end_array(&writer.json);
	json_end_object(&writer.json);

	thread_samples_free(&writer.samples);
	intmap_free(&writer.tid_uses);
	for (size_t i = 0; i < profile->processes.count; i++)
		free(pids[i]);
}
