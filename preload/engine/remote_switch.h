/* The recorder's side of `psym start` and `psym stop`: see abi/switch_file.h. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum remote_command { REMOTE_NONE, REMOTE_START, REMOTE_STOP };

/* At start-up and after fork, with signals blocked. Does nothing without PSAMP_PAUSED. */
void remote_switch_begin(void);

/* Whether a command waits to be taken. */
bool remote_switch_has_news(void);

/* Gives each command to one caller. Looks only every few milliseconds. */
enum remote_command remote_switch_take(uint64_t now_ns);
