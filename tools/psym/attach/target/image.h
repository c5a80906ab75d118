/* The log of one executed image, and what it takes to unwind its samples. */
#pragma once
#include "capture/writer/definitions.h"
#include "psym/attach/attach.h"
#include "psym/attach/trace.h"

struct images; /* what all of a recording's share */
struct image;

/* Zero it at first. */
struct image_thread {
	struct writer_thread written;
	bool has_id; /* in its process's present log */
};

struct image_start {
	pid_t pid, parent;
	int root_fd;
	const char *name;
	uint64_t time_ns;
	uint64_t cpu_ns; /* the process's CPU clock */
	uint16_t flags;	 /* enum log_flags; with LOG_FLAG_WINDOWED, earlier CPU time is left out */
};

/* options must stay in place. */
struct images *images_new(const struct outside_options *options, uint64_t period_ns,
			  bool samples_kernel);

/* Returns why a log could not be written, or NULL. */
struct error *images_free(struct images *images);

/* Whether samples have lately needed memory that changes, and so should be added without delay. */
bool images_read_live_stacks(const struct images *images);

/* It has no mappings until they are added or loaded. */
struct image *image_new(struct images *images, const struct image_start *start);

struct image *image_fork(const struct image *parent, const struct image_start *start);

void image_name_thread(struct image_thread *thread, pid_t tid, const char *name);

/* The rest do nothing if image is NULL. */

bool image_records_itself(const struct image *image);
void image_add_mapping(struct image *image, const struct trace *mapping);
void image_load_mappings(struct image *image);
void image_set_name(struct image *image, const char name[TASK_NAME_SIZE]);
void image_add_unplaced(struct image *image, struct image_thread *thread, uint64_t time_ns,
			enum log_unplaced cause, uint64_t cpu_ns);
void image_add_lost(struct image *image, enum log_loss cause, uint64_t count);
void image_end_thread(struct image *image, struct image_thread *thread);
void image_add_sample(struct image *image, struct image_thread *thread, const struct trace *sample,
		      uint64_t weight);

/* Brings the header up to date and saves names, so that the log can be read at any time. */
void image_update(struct image *image, uint64_t time_ns, uint64_t cpu_ns);

/* As for log_put_ending. It is written with the end. */
void image_set_status(struct image *image, int wait_status);

/* Closes and frees it. The last two are as in the log's header, or 0. */
void image_end(struct image *image, enum log_state state, uint64_t system_cpu_ns,
	       uint64_t children_cpu_ns);
