/* Sending with patience: the store's rate, backoff, Retry-After, and the signal to finish. */
#pragma once
#include "psym/push/stores.h"

/* From now on, the first SIGTERM or SIGINT only asks to finish. */
void catch_finish_signals(void);
bool is_asked_to_finish(void);

/* Ends early when that signal arrives. */
void pause_for(uint64_t duration_ns);

/* Tries until there is a final answer: for ever while following, else five times. */
struct answer deliver(const struct push_options *options, const struct upload *upload);
