#include "capture/writer/backlog.h"

#include <string.h>
#include <sys/mman.h>

#include "base/sys.h"

struct copy {
	struct entry entry;
	struct writer_thread thread;
	uint64_t words[]; /* the values, then the frames */
};

static size_t size_of_copy(const struct entry *entry)
{
	return sizeof(struct copy) + (entry->sample.value_count + entry->depth) * sizeof(uint64_t);
}

static void fill(struct copy *copy, const struct entry *entry)
{
	size_t count = entry->sample.value_count;
	copy->entry = *entry;
	if (count)
		copy->entry.sample.values =
			memcpy(copy->words, entry->sample.values, count * sizeof(uint64_t));
	if (entry->frames)
		copy->entry.frames =
			memcpy(copy->words + count, entry->frames, entry->depth * sizeof(uint64_t));
	if (!entry->thread)
		return;
	char label[LABEL_BYTES] = "";
	label_copy(&entry->thread->given_label, label);
	copy->thread = (struct writer_thread){.id = entry->thread->id, .tid = entry->thread->tid};
	memcpy(copy->thread.name, entry->thread->name, sizeof copy->thread.name);
	label_set(&copy->thread.given_label, label);
	copy->entry.thread = &copy->thread;
}

bool backlog_add(struct backlog *backlog, const struct entry *entry)
{
	if (!backlog->bytes || !lock_wait(&backlog->lock))
		return false;
	size_t end = backlog->end + size_of_copy(entry);
	if (end <= BACKLOG_BYTES) {
		if (!backlog->end)
			backlog->since_ns = clock_ns(CLOCK_MONOTONIC);
		fill((struct copy *)(backlog->bytes + backlog->end), entry);
		backlog->end = end;
	}
	lock_release(&backlog->lock);
	return end <= BACKLOG_BYTES;
}

static void release_memory(const struct backlog *backlog, uint64_t page_size)
{
	uint64_t start = round_up((uint64_t)backlog->bytes, page_size);
	uint64_t end = (uint64_t)(backlog->bytes + backlog->end) & -page_size;
	if (start < end)
		sys(SYS_madvise, start, end - start, MADV_DONTNEED);
}

void backlog_drain(struct log_writer *writer,
		   bool (*write)(struct log_writer *writer, const struct entry *entry))
{
	struct backlog *backlog = &writer->backlog;
	size_t end = backlog->end;
	if (!end)
		return;
	while (backlog->next < end) {
		const struct copy *copy = (const struct copy *)(backlog->bytes + backlog->next);
		write(writer, &copy->entry);
		backlog->next += size_of_copy(&copy->entry);
	}
	backlog->drains++;
	if (!lock_try(&backlog->lock))
		return;
	if (backlog->end == end) {
		release_memory(backlog, writer->target->page_size);
		backlog->since_ns = 0;
		backlog->end = 0;
		backlog->next = 0;
	}
	lock_release(&backlog->lock);
}
