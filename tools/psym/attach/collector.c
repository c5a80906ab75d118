#include "psym/attach/collector.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Past this the rings are left to overflow, and the kernel counts what is lost. */
enum { MOST_PENDING_BYTES = 128 << 20 };

static void drain(struct collector *collector)
{
	trace_drain(collector->set, collector->attr, perf_clock_ns(), &collector->pending);
}

/* A wake-up by the kernel costs the target an interrupt, so we mostly come before it is due. */
static struct timespec time_to_fill_quarter(const struct collector *collector)
{
	uint64_t samples =
		collector->set->rings.at[0].size / 4 / collector->attr->sample_stack_user;
	uint64_t ns = samples * collector->attr->sample_period;
	return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

static void *collect(void *argument)
{
	struct collector *collector = argument;
	size_t count = collector->set->rings.count;
	AUTO_FREE struct pollfd *waits = xcalloc(count + 1, sizeof *waits);
	for (size_t i = 0; i < count; i++)
		waits[i] = (struct pollfd){collector->set->rings.at[i].fd, POLLIN, 0};
	waits[count] = (struct pollfd){collector->stop_fd, POLLIN, 0};
	const struct timespec patience = time_to_fill_quarter(collector);
	while (!waits[count].revents) {
		ppoll(waits, count + 1, &patience, NULL);
		pthread_mutex_lock(&collector->lock);
		if (collector->pending.size < MOST_PENDING_BYTES)
			drain(collector);
		pthread_mutex_unlock(&collector->lock);
	}
	return NULL;
}

int start_thread(pthread_t *thread, void *(*function)(void *), void *argument)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(thread, NULL, function, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

int collector_start(struct collector *collector, const struct ring_set *set,
		    const struct perf_event_attr *attr)
{
	*collector = (struct collector){.set = set,
					.attr = attr,
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.stop_fd = eventfd(0, EFD_CLOEXEC)};
	if (collector->stop_fd < 0)
		return errno;
	int error = start_thread(&collector->thread, collect, collector);
	if (error)
		close(collector->stop_fd);
	return error;
}

void collector_take(struct collector *collector, struct trace_batch *batch)
{
	struct trace_batch emptied = {.bytes = batch->bytes, .capacity = batch->capacity};
	pthread_mutex_lock(&collector->lock);
	drain(collector);
	*batch = collector->pending;
	collector->pending = emptied;
	pthread_mutex_unlock(&collector->lock);
}

void collector_stop(struct collector *collector)
{
	eventfd_write(collector->stop_fd, 1);
	pthread_join(collector->thread, NULL);
	close(collector->stop_fd);
	free(collector->pending.bytes);
}
