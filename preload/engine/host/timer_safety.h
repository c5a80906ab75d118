/* Whether a CPU timer's signal can interrupt a system call on this kernel, and what prevents it. */
#pragma once
#include <stdbool.h>

enum timer_safety {
	/* Linux sends the signal on the way back to user mode. */
	TIMERS_SAFE,
	/* Older Linux sends it from the tick, so the timer counts only ticks in user mode. */
	TIMERS_SAFE_IN_USER_TIME,
	/* gVisor sends it at any moment, so the handler restarts the call: see interrupted.h. */
	TIMERS_NEED_RESTART,
	TIMERS_UNSAFE,
};

/* Examines the kernel, and notes its limits in the log. */
void timer_safety_start(void);

enum timer_safety timer_safety(void);

/* Unsafe timers are used only with PSAMP_ENGINE=timer. */
bool timers_are_allowed(void);

/* A call could not be restarted after all, so timers count as unsafe from now on. */
void timers_note_interruption(void);
