/*
 * Reads each segment of a log ahead of its loader, so that every tick has been judged and weighed
 * when the loader gets to it. A segment holds hours of a thread's ticks, and is judged by itself,
 * so that a filter or a window changes no verdict.
 */
#pragma once
#include "log/reader.h"
#include "profile/ticks/tick.h"

struct lookahead;

/*
 * For the event of that name. With pools_threads, a tick may get the time of other threads. Returns
 * NULL if the log can have no ticks.
 */
struct lookahead *lookahead_open(const struct log_input *file, const char *event,
				 bool pools_threads);
void lookahead_close(struct lookahead *lookahead);

/* Segments must come in order, and may be left out. */
void lookahead_read_segment(struct lookahead *lookahead, const struct log_segment *segment);

/* The tick at this offset in the segment; NULL if a live log got it later. Offsets must rise. */
const struct tick *lookahead_find(struct lookahead *lookahead, uint64_t offset);

/* What remains of unplaced time, once the ticks of lightly used threads have drawn on it. */
uint64_t lookahead_unplaced_ns(const struct lookahead *lookahead,
			       const struct log_unplaced_time *unplaced);
