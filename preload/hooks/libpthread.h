/* Before 2.34, glibc's threads are in a library that a program may not need, nor its image have. */
#pragma once

/* At start-up, before our signal handler is installed. */
void libpthread_load(void);
