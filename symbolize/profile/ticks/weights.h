/* Judges ticks a stretch at a time, and shares each stretch's CPU time out among them. */
#pragma once
#include "profile/ticks/tick.h"

/*
 * Fills in the results of one thread's ticks, which are all is_system_only or all not. If pool is
 * given, and they are too few to stand for the thread's time, they are added to it instead.
 */
void ticks_weigh_thread(struct ticks ticks, struct ticks *pool);

/*
 * Most lightly used threads never meet a tick, and the few that do stand for the others. Their
 * ticks may draw on spare_ns, which threads used after their last tick. Returns what they drew.
 */
uint64_t ticks_weigh_pool(struct ticks pool, uint64_t spare_ns);
