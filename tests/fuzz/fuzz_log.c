/* Loads any bytes as a log, checks that the profile is consistent, and prints every view of it. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/folded.h"
#include "psym/report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_tree(const struct profile *profile)
{
	uint64_t weight = 0, count = 0;
	for (uint32_t i = 0; i < profile->nodes.count; i++) {
		const struct profile_node *node = &profile->nodes.at[i];
		assert(node->parent == PROFILE_NONE || node->parent < i);
		assert(node->frame < profile->frames.count);
		assert(profile->frames.at[node->frame].function < profile->functions.count);
		weight += node_self(profile, i).weight;
		count += node_self(profile, i).count;
	}
	assert(weight == profile->total_weight && count == profile->sample_count);
}

static void check_samples(const struct profile *profile)
{
	AUTO_FREE uint64_t *latest_ns = xcalloc(profile->threads.count, sizeof *latest_ns);
	uint64_t weight = 0;
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.at[i];
		assert(sample->node < profile->nodes.count);
		assert(sample->time_ns >= latest_ns[sample->thread]);
		assert(sample->time_ns <= profile->duration_ns);
		latest_ns[sample->thread] = sample->time_ns;
		weight += sample->weight;
	}
	assert(weight == profile->total_weight);
	assert(profile->values.count == profile->sample_count * profile->value_names.count);
}

static void print_everything(struct profile *profile, const struct arguments *arguments)
{
	static const struct report_settings settings = {
		.callers = true, .callees = true, .sort = "self", .limit = 3, .depth = 8};
	static FILE *out;
	if (!out)
		out = fopen("/dev/null", "w");
	struct report report = {
		.out = out,
		.settings = &settings,
		.arguments = arguments,
		.profile = profile,
		.live = profile,
		.holders = profile,
		.quality = profile_assess(profile),
	};
	report_prepare(&report);
	print_summary(&report);
	print_leading_notice(&report);
	print_further_notices(&report);
	print_events(&report);
	print_live(&report);
	print_functions(&report, NULL);
	print_modules(&report);
	print_syscalls(&report, true);
	print_hottest_path(&report);
	print_calls(&report, true);
	print_values(&report);
	print_locks(&report);
	struct report *busy = busy_report_new(&report);
	if (busy)
		print_idle_waits(busy);
	print_groups(&report, busy ? busy->idle_by_thread : NULL);
	busy_report_free(busy);
	print_next_steps(&report);
	print_json(&report);
	folded_write(out, profile);
	report_release(&report);
}

/* The header's disk_errno picks the options. */
static struct profile_options options_in(const uint8_t *data, size_t size)
{
	static const char *const events[] = {NULL, "wall", "alloc-live", "page-faults"};
	static const char *const functions[] = {"f1", NULL}, *const names[] = {"*a*", NULL};
	size_t at = offsetof(struct log_header, disk_errno);
	unsigned bits = at < size ? data[at] : 0;
	return (struct profile_options){
		.event = (bits & 15) == 14 ? "alloc-peak" : events[bits & 3],
		.focus = bits & 4 ? functions : NULL,
		.ignore = bits & 8 ? functions : NULL,
		.fold = bits & 32 ? functions : NULL,
		.threads = bits & 16 ? names : NULL,
		.from_ns = bits & 32 ? 2000000 : 0,
		.to_ns = bits & 64 ? 9000000 : 0,
		.locks = (bits & 131) == 129 ? LOCKS_HELD : LOCKS_NAMED,
		.with_arguments = true,
		.names = bits & 128 ? name_cache_new() : NULL,
	};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("log", 0);
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
	struct arguments arguments = {.options = options_in(data, size)};
	struct profile *profile;
	struct error *error =
		profile_load((const char *[]){path, NULL}, &arguments.options, &profile);
	assert(!error != !profile);
	if (profile) {
		check_tree(profile);
		check_samples(profile);
		print_everything(profile, &arguments);
	}
	error_free(error);
	profile_free(profile);
	name_cache_free(arguments.options.names);
	close(fd);
	return 0;
}
