/*
 * Tells whether ticks are a fair sample of a thread that works in short bursts. They are in
 * lockstep with it if any of these holds:
 *
 *   - there are hardly any, or far more than its CPU time and preemptions explain;
 *   - they repeat in a cycle, as when a clock paces the thread;
 *   - its bursts are alike, and the ticks meet them at one point, where their stacks agree. That is
 *     what a busy scheduler does when it starts each burst at a tick.
 */
#pragma once
#include "profile/ticks/tick.h"

enum tick_verdict ticks_judge(struct ticks ticks);

/* The first rule alone, which also serves the ticks of many threads together. */
enum tick_verdict ticks_judge_count(struct ticks ticks, const struct tick_count *count);
