#include "psym/attach/target/image.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/intmap.h"
#include "base/time_namespace.h"
#include "capture/writer/writer.h"
#include "psym/attach/target/walk.h"

enum { COMMAND_SIZE = 1024 };

struct images {
	const struct outside_options *options;
	struct event event;
	mapped_files files;
	struct memory_cache memory;
	struct walker walker;
	uint64_t pid_namespace, image_count;
	uint16_t log_flags; /* of every log */
	int failure;	    /* the first errno from making a log */
};

struct image {
	struct remote remote;
	struct images *images;
	struct log_writer writer;
	uint32_t thread_count;
	VECTOR(uint32_t) free_thread_ids;
	char command[COMMAND_SIZE], *cwd;
};

struct images *images_new(const struct outside_options *options, uint64_t period_ns,
			  bool samples_kernel)
{
	struct images *images = xcalloc(1, sizeof *images);
	struct stat namespace = {0};
	stat("/proc/self/ns/pid", &namespace);
	images->options = options;
	images->event = (struct event){.name = "cpu", .unit = LOG_UNIT_NS, .period = period_ns};
	images->log_flags = LOG_FLAG_OUTSIDE | (samples_kernel ? 0 : LOG_FLAG_USER_TIME_ONLY);
	images->pid_namespace = namespace.st_ino;
	walker_start(&images->walker, options->wants_kernel);
	return images;
}

struct error *images_free(struct images *images)
{
	errno = images->failure;
	struct error *error =
		errno ? error_from_errno("make room, or choose another folder with -o",
					 "cannot write a log to %s", images->options->settings->dir)
		      : NULL;
	mapped_files_trim(&images->files, 0);
	vector_free(&images->files);
	walker_free(&images->walker);
	free(images);
	return error;
}

bool images_read_live_stacks(const struct images *images)
{
	return cgo_calls_are_recent(&images->walker.cgo_calls);
}

/* Both are on one clock. */
static uint64_t realtime_of(uint64_t time_ns, uint64_t now_ns)
{
	return time_ns + clock_ns(CLOCK_REALTIME) - now_ns;
}

/* A process that has gone, or has moved on to another program, is known by its name alone. */
static void read_identity(struct image *image, const struct image_start *start)
{
	struct identity *identity = &image->remote.target.identity;
	struct task_stat stat;
	identity->command_size = proc_read(start->pid, "cmdline", image->command, COMMAND_SIZE);
	bool is_there = proc_read_stat(start->pid, start->pid, &stat);
	if (!is_there || strcmp(stat.name, start->name) != 0 || !identity->command_size)
		identity->command_size =
			(size_t)snprintf(image->command, COMMAND_SIZE, "%s", start->name);
	identity->command_size += !!image->command[identity->command_size - 1];
	long own_pid = proc_status_number(start->pid, "NSpid");
	identity->pid = own_pid > 0 ? (int)own_pid : start->pid;
	identity->uid = (uid_t)proc_status_number(start->pid, "Uid");
	identity->clock_offset_ns = time_namespace_offset_ns(image->remote.target.proc);
	if (is_there && start->flags & LOG_FLAG_WINDOWED)
		identity->born_realtime_ns = realtime_of(stat.start_ns, clock_ns(CLOCK_BOOTTIME));
}

static void start_log(struct image *image, const struct image_start *start)
{
	struct log_writer *writer = &image->writer;
	const struct settings *settings = image->images->options->settings;
	writer_start(writer, &image->remote.target, settings, settings->dir,
		     start->flags | image->images->log_flags |
			     (settings->save_names ? 0 : LOG_FLAG_NAMES_UNSAVED));
	/* Only its JIT map goes by the id that a process has in its container. */
	writer->header.pid = (uint32_t)start->pid;
	writer->header.pid_namespace = image->images->pid_namespace;
	writer->header.unwinder = (uint8_t)settings->unwind;
	writer_set_engine(writer, LOG_ENGINE_PERF, LOG_REASON_NONE, 0);
	writer_add_event(writer, &image->images->event);
	if (start->flags & LOG_FLAG_WINDOWED)
		writer_skip_earlier_cpu(writer);
}

/* The end of a jitdump is saved from there after the process has gone. */
static char *lasting_cwd(const struct target *target)
{
	AUTO_FREE char *link = xformat("%s/cwd", target->proc);
	char path[PATH_MAX];
	ssize_t size = readlink(link, path, sizeof path);
	return xformat("%s%.*s", target->root, size < 0 ? 0 : (int)size, path);
}

struct image *image_new(struct images *images, const struct image_start *start)
{
	struct image *image = aligned_alloc(_Alignof(struct image), sizeof *image);
	if (!image) {
		out_of_memory();
		abort();
	}
	*image = (struct image){.images = images};
	remote_open(&image->remote, &images->files, &images->memory, start->pid, start->root_fd);
	struct target *target = &image->remote.target;
	target->unwind = (enum unwind_choice)images->options->settings->unwind;
	target->recorder_cwd = ".";
	target->recorder_path = (const char *)getauxval(AT_EXECFN);
	image->cwd = lasting_cwd(target);
	uint64_t realtime_ns = realtime_of(start->time_ns, perf_clock_ns());
	target->identity = (struct identity){
		.parent_pid = start->parent,
		.run = images->options->run,
		.start_ns = start->time_ns,
		.start_realtime_ns = realtime_ns,
		.cpu_at_start_ns = start->cpu_ns,
		.born_realtime_ns = realtime_ns,
		.random = hash_mix(images->options->run, ++images->image_count),
		.command = image->command,
		.cwd = image->cwd,
	};
	snprintf(target->identity.name, sizeof target->identity.name, "%s", start->name);
	read_identity(image, start);
	start_log(image, start);
	return image;
}

struct image *image_fork(const struct image *parent, const struct image_start *start)
{
	struct image *image = image_new(parent->images, start);
	remote_inherit(&image->remote, &parent->remote);
	memcpy(image->command, parent->command, COMMAND_SIZE);
	image->remote.target.identity.command_size = parent->remote.target.identity.command_size;
	return image;
}

void image_name_thread(struct image_thread *thread, pid_t tid, const char *name)
{
	thread->written.tid = (uint32_t)tid;
	thread->written.epoch = 0;
	snprintf(thread->written.name, sizeof thread->written.name, "%s", name);
}

/* The recorder stays idle in a program that has a loader but needs no library. */
bool image_records_itself(const struct image *image)
{
	return image && image->remote.has_recorder && !image->remote.names_loader &&
	       image->images->options->leaves_preloaded;
}

void image_add_mapping(struct image *image, const struct trace *trace)
{
	struct mapping mapping = {trace->mapping.start, trace->mapping.start + trace->mapping.size,
				  trace->mapping.file_offset, trace->mapping.inode,
				  (const char *)trace->data};
	if (image)
		remote_add_mapping(&image->remote, &mapping,
				   realtime_of(trace->time_ns, perf_clock_ns()));
}

void image_load_mappings(struct image *image)
{
	if (image)
		remote_load_mappings(&image->remote);
}

void image_set_name(struct image *image, const char name[TASK_NAME_SIZE])
{
	if (image)
		writer_set_name(&image->writer, name);
}

static struct writer_thread *thread_in(struct image *image, struct image_thread *thread)
{
	if (!thread->has_id) {
		thread->written.id =
			image->free_thread_ids.count
				? image->free_thread_ids.at[--image->free_thread_ids.count]
				: image->thread_count++;
		thread->written.epoch = 0;
		thread->has_id = true;
	}
	return &thread->written;
}

void image_end_thread(struct image *image, struct image_thread *thread)
{
	if (image && thread->has_id)
		*vector_add(&image->free_thread_ids) = thread->written.id;
	thread->has_id = false;
}

void image_add_sample(struct image *image, struct image_thread *thread, const struct trace *trace,
		      uint64_t weight)
{
	if (!image)
		return;
	struct sample sample = {
		.event = &image->images->event, .time_ns = trace->time_ns, .weight = weight};
	const struct stack *stack =
		walk_sample(&image->images->walker, &image->remote, trace, &sample);
	writer_sample(&image->writer, thread_in(image, thread), &sample, stack);
}

void image_add_unplaced(struct image *image, struct image_thread *thread, uint64_t time_ns,
			enum log_unplaced cause, uint64_t cpu_ns)
{
	if (image)
		writer_unplaced(&image->writer, thread_in(image, thread), time_ns, cause, cpu_ns);
}

void image_add_lost(struct image *image, enum log_loss cause, uint64_t count)
{
	if (image)
		writer_lost(&image->writer, cause, count);
}

static void open_log(struct image *image)
{
	long result = writer_open(&image->writer);
	if (!result)
		define_process(&image->writer);
	image->images->failure = image->images->failure ?: (int)-result;
}

void image_update(struct image *image, uint64_t time_ns, uint64_t cpu_ns)
{
	if (!image)
		return;
	struct log_writer *writer = &image->writer;
	bool has_run = cpu_ns > writer->header.cpu_end_ns;
	writer_add_flags(writer, image->remote.log_flags);
	writer_account(writer, time_ns, cpu_ns, false);
	/* A child that only prepares an exec gets no log: its next image takes over its time. */
	bool is_new_fork =
		(writer->header.flags & (LOG_FLAG_FORKED | LOG_FLAG_WINDOWED)) == LOG_FLAG_FORKED;
	if (!writer_is_open(writer) && !is_new_fork)
		open_log(image);
	if (has_run && writer_is_open(writer))
		writer_pair(writer, LOG_CLOCK, writer_time_us(writer, time_ns),
			    writer->header.cpu_end_ns - writer->header.cpu_begin_ns);
	writer_save_files(writer, time_ns);
}

void image_set_status(struct image *image, int wait_status)
{
	log_put_ending(&image->writer.header, wait_status);
}

void image_end(struct image *image, enum log_state state, uint64_t system_cpu_ns,
	       uint64_t children_cpu_ns)
{
	if (!image)
		return;
	if (state != LOG_EXECED)
		open_log(image);
	writer_set_ending(&image->writer, state, system_cpu_ns, children_cpu_ns);
	writer_close(&image->writer);
	remote_close(&image->remote);
	free(image->cwd);
	vector_free(&image->free_thread_ids);
	free(image);
}
