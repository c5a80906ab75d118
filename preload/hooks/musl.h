/* Makes up for what musl does differently. */
#pragma once

/* Before a call within which libc may cancel a thread, and so take the sample signal from us. */
void before_cancellation_by_libc(void);

/* Ends the log, from an exit handler or a destructor. */
void end_musl_program(void);
