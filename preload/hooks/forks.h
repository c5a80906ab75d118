/* New tasks that the host makes without fork or pthread_create. */
#pragma once
#include <stdint.h>

/* Before a clone with these flags. */
void before_clone(uint64_t flags);

/* In the child. */
void after_clone(uint64_t flags);
