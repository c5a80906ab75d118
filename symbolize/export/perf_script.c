#include "export/perf_script.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"

/* Splitting stops at the larger of these, or hours of idle threads would fill the disk. */
enum { RECORDS_PER_SAMPLE = 8, RECORDS_ALWAYS_ALLOWED = 100000 };

struct writer {
	FILE *out;
	const struct profile *profile;
	uint64_t record_weight;
	char *event;
	char **frame_lines, **thread_heads;
};

/* As escaped_text, and the characters in `special` are escaped too. */
static char *escaped_field(const char *raw, const char *special)
{
	AUTO_FREE char *text = escaped_text(raw);
	char *field = xmalloc(4 * strlen(text) + 1), *end = field;
	for (const char *at = text; *at; at++)
		end += sprintf(end, strchr(special, *at) ? "\\x%02x" : "%c", *at);
	*end = 0;
	return field;
}

/* Readers cut one +0x... off a name. Always writing one keeps the name libz.so.1+0x4970 whole. */
static char *frame_line(const struct profile *profile, const struct profile_frame *frame)
{
	const struct profile_function *function = &profile->functions.at[frame->function];
	const char *path = function->kind == FUNCTION_JIT ? "[jit]" : "[unknown]";
	if (function->module != PROFILE_NONE)
		path = profile->modules.at[function->module].identity.path;
	AUTO_FREE char *name = escaped_text(function->name), *module = escaped_field(path, "()");
	uint64_t offset = frame->address - frame->code_start;
	return xformat("\t%16" PRIx64 " %s+0x%" PRIx64 " (%s)\n", frame->address, name,
		       offset < frame->code_size ? offset : 0, module);
}

/* A line that starts with # is a comment, and one that starts with a space is a frame. */
static char *thread_head(const struct profile *profile, const struct profile_thread *thread)
{
	const char *raw = *thread->name ? thread->name : "[unnamed]";
	AUTO_FREE char *name = escaped_field(raw, *raw == ' ' ? " #:" : "#:");
	return xformat("%s %u/%u", name, profile->processes.at[thread->process].pid, thread->tid);
}

static char *event_name(const struct profile *profile)
{
	return escaped_field(strcmp(profile->event, "cpu") ? profile->event : "cpu-clock", " ");
}

static void write_record(const struct writer *writer, const struct profile_sample *sample,
			 uint64_t weight)
{
	const struct profile_node *nodes = writer->profile->nodes.at;
	fprintf(writer->out, "%s %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %s:\n",
		writer->thread_heads[sample->thread], sample->time_ns / 1000000000,
		sample->time_ns / 1000 % 1000000, weight, writer->event);
	for (uint32_t node = sample->node; node != PROFILE_NONE; node = nodes[node].parent)
		fputs_unlocked(writer->frame_lines[nodes[node].frame], writer->out);
	putc_unlocked('\n', writer->out);
}

static void write_sample(const struct writer *writer, const struct profile_sample *sample)
{
	uint64_t left = sample->weight, unit = writer->record_weight;
	for (uint64_t records = MAX(1, (left + unit / 2) / unit); records; records--) {
		write_record(writer, sample, left / records);
		left -= left / records;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct profile_sample *a = *(const struct profile_sample *const *)left;
	const struct profile_sample *b = *(const struct profile_sample *const *)right;
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a > b) - (a < b);
}

static void write_samples(const struct writer *writer)
{
	size_t count = writer->profile->samples.count;
	AUTO_FREE const struct profile_sample **order = xcalloc(count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i] = &writer->profile->samples.at[i];
	qsort(order, count, sizeof *order, compare_times);
	for (size_t i = 0; i < count && !ferror(writer->out); i++)
		write_sample(writer, order[i]);
}

static void free_lines(char **lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(lines[i]);
	free(lines);
}

void perf_script_write(FILE *out, const struct profile *profile)
{
	uint64_t allowed = MAX(RECORDS_ALWAYS_ALLOWED, RECORDS_PER_SAMPLE * profile->samples.count);
	struct writer writer = {
		.out = out,
		.profile = profile,
		.record_weight = MAX(profile->period, profile->total_weight / allowed + 1),
		.event = event_name(profile),
		.frame_lines = xcalloc(profile->frames.count, sizeof(char *)),
		.thread_heads = xcalloc(profile->threads.count, sizeof(char *)),
	};
	for (size_t i = 0; i < profile->frames.count; i++)
		writer.frame_lines[i] = frame_line(profile, &profile->frames.at[i]);
	for (size_t i = 0; i < profile->threads.count; i++)
		writer.thread_heads[i] = thread_head(profile, &profile->threads.at[i]);
	write_samples(&writer);
	free_lines(writer.frame_lines, profile->frames.count);
	free_lines(writer.thread_heads, profile->threads.count);
	free(writer.event);
}
