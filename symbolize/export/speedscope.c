#include "export/speedscope.h"

#include "export/json_text.h"
#include "export/threads.h"

static const char *const unit_names[] = {
	[LOG_UNIT_NS] = "nanoseconds",
	[LOG_UNIT_COUNT] = "none",
	[LOG_UNIT_BYTES] = "bytes",
};

/* speedscope merges by frame, so its frames are our functions and not our addresses. */
static void write_frames(struct json *json, const struct profile *profile)
{
	json_begin_object(json, "shared");
	json_begin_array(json, "frames");
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.at[i];
		json_begin_object(json, NULL);
		json_text(json, "name", function->name);
		if (function->file)
			json_text(json, "file", function->file);
		else if (function->module != PROFILE_NONE)
			json_text(json, "file",
				  profile->modules.at[function->module].identity.path);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_stacks(struct json *json, const struct profile *profile, const uint32_t *indexes,
			 size_t count)
{
	VECTOR(uint32_t) stack = {0};
	json_begin_array(json, "samples");
	for (size_t i = 0; i < count; i++) {
		for (uint32_t node = profile->samples.at[indexes[i]].node; node != PROFILE_NONE;
		     node = profile->nodes.at[node].parent)
			*vector_add(&stack) = profile->nodes.at[node].frame;
		json_begin_array(json, NULL);
		while (stack.count)
			json_uint(json, NULL, profile->frames.at[stack.at[--stack.count]].function);
		json_end_array(json);
	}
	json_end_array(json);
	vector_free(&stack);
}

static void write_thread(struct json *json, const struct profile *profile,
			 const struct profile_thread *thread, const uint32_t *indexes, size_t count)
{
	const struct profile_process *process = &profile->processes.at[thread->process];
	AUTO_FREE char *title = thread_title(thread);
	AUTO_FREE char *name = xformat("%s (thread %u of %s, process %u)", title, thread->tid,
				       process->comm, process->pid);
	json_begin_object(json, NULL);
	json_string(json, "type", "sampled");
	json_text(json, "name", name);
	json_string(json, "unit", unit_names[profile->unit]);
	json_uint(json, "startValue", 0);
	json_uint(json, "endValue", thread->weight);
	write_stacks(json, profile, indexes, count);
	json_begin_array(json, "weights");
	for (size_t i = 0; i < count; i++)
		json_uint(json, NULL, profile->samples.at[indexes[i]].weight);
	json_end_array(json);
	json_end_object(json);
}

static void write_threads(struct json *json, const struct profile *profile)
{
	struct thread_samples samples = thread_samples_new(profile);
	json_begin_array(json, "profiles");
	for (size_t i = 0; i < profile->threads.count; i++) {
		size_t count = thread_sample_count(&samples, i);
		if (count)
			write_thread(json, profile, &profile->threads.at[i],
				     samples.indexes + samples.first[i], count);
	}
	json_end_array(json);
	json_uint(json, "activeProfileIndex", heaviest_thread_place(profile, &samples));
	thread_samples_free(&samples);
}

void speedscope_write(FILE *out, const struct profile *profile)
{
	struct json json = {.out = out};
	json_begin_object(&json, NULL);
	json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&json, "exporter", "psym");
	if (profile->processes.count)
		json_text(&json, "name", profile->processes.at[0].command);
	write_frames(&json, profile);
	write_threads(&json, profile);
	json_end_object(&json);
}
