/* When to record, and the header's account of the CPU time inside and outside those times. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* At start-up and after fork, once the log has been reset. */
void window_start(void);

/* Opens or closes the window when its time or a command has come; now and then updates the header.
 */
void window_advance(uint64_t now_ns);

/* Updates the header's clocks now. Needs the log's lock. */
void window_account(uint64_t now_ns);

/* Whether the program wants to be recorded, within PSAMP_DELAY and PSAMP_DURATION. */
void window_set_wanted(bool wanted);
bool window_is_wanted(void);

/* True once after each `psym stop`: the caller then writes the samples that wait in rings. */
bool window_take_remote_stop(void);

/* As of the latest tick in any thread. */
bool window_is_open(void);

/* Whether it has been closed for so long that samplers should rest until it opens. */
bool window_is_idle(uint64_t now_ns);

/* Whether a sample from this recent time belongs in the recording. */
bool window_covers(uint64_t time_ns);

/* When it last opened. */
uint64_t window_opened_ns(void);

/* The last moment up to now_ns at which it was open. */
uint64_t window_latest_ns(uint64_t now_ns);

/* A clock that stands still while it is closed. */
uint64_t window_clock_ns(uint64_t now_ns);

/* Whether it will never open again. */
bool window_has_ended(void);
