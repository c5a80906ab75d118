#include "profile/ticks/lookahead.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "base/intmap.h"
#include "base/memory.h"
#include "profile/ticks/weights.h"

enum { FIRST_VERSION_WITH_TICKS = 3 };

struct logged_tick {
	struct tick tick;
	uint64_t offset;
	uint32_t tid;
};

/* CPU time that no tick has, because its thread met no further one. */
struct spare_time {
	uint64_t logged_ns; /* threads say so when they end */
	/* For those that were killed or still run, the clock tells. */
	uint64_t first_clock_ns, clock_ns, covered_ns;
};

struct lookahead {
	struct log_reader *reader;
	const char *event;
	bool pools_threads;
	uint32_t pid;
	bool is_chosen[LOG_MAX_EVENTS];
	bool has_record;
	struct log_record record; /* the next one */
	VECTOR(uint32_t) tids;	  /* by thread slot */

	VECTOR(struct logged_tick) ticks;
	size_t next;
	double spare_share; /* that the pool has left */
};

struct lookahead *lookahead_open(const struct log_input *file, const char *event,
				 bool pools_threads)
{
	if (file->header.version < FIRST_VERSION_WITH_TICKS ||
	    file->header.flags & LOG_FLAG_OUTSIDE)
		return NULL;
	struct lookahead *lookahead = xmalloc(sizeof *lookahead);
	*lookahead = (struct lookahead){
		.event = event, .pools_threads = pools_threads, .pid = file->header.pid};
	/* The loader has opened it. If it is gone now, so are its ticks. */
	error_free(log_reader_open(file, &lookahead->reader));
	lookahead->has_record =
		lookahead->reader && log_next(lookahead->reader, &lookahead->record);
	return lookahead;
}

void lookahead_close(struct lookahead *lookahead)
{
	if (!lookahead)
		return;
	if (lookahead->reader)
		log_reader_close(lookahead->reader);
	vector_free(&lookahead->tids);
	vector_free(&lookahead->ticks);
	free(lookahead);
}

static bool is_spare(const struct log_unplaced_time *unplaced)
{
	return unplaced->cause == LOG_UNPLACED_THREAD_END ||
	       unplaced->cause == LOG_UNPLACED_THREAD_ENDS ||
	       unplaced->cause == LOG_UNPLACED_THREAD_START;
}

static void add_tick(struct lookahead *lookahead, const struct log_record *record)
{
	const struct log_sample *sample = &record->sample;
	*vector_add(&lookahead->ticks) = (struct logged_tick){
		.tick = {.evidence = sample->tick,
			 .ran_ns = sample->weight,
			 .caller = log_nodes(lookahead->reader, NULL)[sample->node_slot].parent},
		.offset = record->offset,
		.tid = lookahead->tids.at[sample->thread_slot]};
}

static void read_record(struct lookahead *lookahead, const struct log_record *record,
			struct spare_time *spare)
{
	switch (record->kind) {
	case LOG_EVENT:
		lookahead->is_chosen[record->event.id] =
			!strcmp(record->event.name, lookahead->event);
		break;
	case LOG_THREAD:
		if (record->thread.slot == lookahead->tids.count)
			(void)vector_add(&lookahead->tids);
		lookahead->tids.at[record->thread.slot] = record->thread.tid;
		break;
	case LOG_SAMPLE:
		if (!lookahead->is_chosen[record->sample.event])
			break;
		spare->covered_ns += record->sample.weight;
		if (record->sample.tick.tick_us)
			add_tick(lookahead, record);
		break;
	case LOG_UNPLACED:
		*(is_spare(&record->unplaced) ? &spare->logged_ns : &spare->covered_ns) +=
			record->unplaced.cpu_ns;
		break;
	case LOG_CLOCK:
		if (!spare->first_clock_ns)
			*spare = (struct spare_time){spare->logged_ns, record->clock.cpu_ns, 0, 0};
		spare->clock_ns = record->clock.cpu_ns;
		break;
	default:
		break;
	}
}

static void weigh_all(struct lookahead *lookahead, const struct spare_time *spare)
{
	VECTOR(struct ticks) threads = {0};
	struct intmap by_thread = {0};
	struct ticks pool = {0};
	for (size_t i = 0; i < lookahead->ticks.count; i++) {
		struct logged_tick *logged = &lookahead->ticks.at[i];
		uint32_t *index = intmap_slot(
			&by_thread, pair_key(logged->tid, logged->tick.evidence.is_system_only));
		if (*index == INTMAP_NONE) {
			*index = (uint32_t)threads.count;
			*vector_add(&threads) = (struct ticks){0};
		}
		assert(threads.at);
		*vector_add(&threads.at[*index]) = &logged->tick;
	}
	for (size_t i = 0; i < threads.count; i++) {
		bool is_main = ((struct logged_tick *)threads.at[i].at[0])->tid == lookahead->pid;
		ticks_weigh_thread(threads.at[i],
				   lookahead->pools_threads && !is_main ? &pool : NULL);
		vector_free(&threads.at[i]);
	}
	uint64_t known_ns = spare->first_clock_ns + spare->covered_ns;
	uint64_t drawn_ns = ticks_weigh_pool(
		pool, MAX(spare->logged_ns, spare->clock_ns - MIN(spare->clock_ns, known_ns)));
	lookahead->spare_share =
		drawn_ns < spare->logged_ns ? 1 - (double)drawn_ns / (double)spare->logged_ns : 0;
	vector_free(&pool);
	vector_free(&threads);
	intmap_free(&by_thread);
}

void lookahead_read_segment(struct lookahead *lookahead, const struct log_segment *segment)
{
	struct log_record *record = &lookahead->record;
	struct spare_time spare = {0};
	lookahead->ticks.count = lookahead->next = 0;
	while (lookahead->has_record && record->segment.sequence < segment->sequence) {
		log_skip_segment(lookahead->reader);
		lookahead->has_record = log_next(lookahead->reader, record);
	}
	if (lookahead->has_record && record->segment.sequence == segment->sequence)
		while ((lookahead->has_record = log_next(lookahead->reader, record)) &&
		       record->kind != LOG_SEGMENT_START)
			read_record(lookahead, record, &spare);
	weigh_all(lookahead, &spare);
}

const struct tick *lookahead_find(struct lookahead *lookahead, uint64_t offset)
{
	for (; lookahead->next < lookahead->ticks.count; lookahead->next++) {
		const struct logged_tick *logged = &lookahead->ticks.at[lookahead->next];
		if (logged->offset >= offset)
			return logged->offset == offset ? &logged->tick : NULL;
	}
	return NULL;
}

uint64_t lookahead_unplaced_ns(const struct lookahead *lookahead,
			       const struct log_unplaced_time *unplaced)
{
	if (!lookahead || !is_spare(unplaced))
		return unplaced->cpu_ns;
	return (uint64_t)(lookahead->spare_share * (double)unplaced->cpu_ns);
}
