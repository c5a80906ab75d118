/* The title that a program may write over its arguments, as PostgreSQL and nginx do. */
#pragma once
#include "capture/writer/writer.h"

/* At start-up and after fork, once the log has been reset. */
void title_start(void);

/* Logs it if it has changed. It looks ever less often as the process ages. */
void title_poll(struct log_writer *writer, uint64_t now_ns);
