/*
 * Our threads count against RLIMIT_NPROC and a cgroup's pids.max. So when the program is refused a
 * thread or process, we make room and ask again.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct room_wait {
	uint64_t start_ns; /* the process's; 0 until the first refusal */
	int grace_naps;
	bool pauses_watcher;
};

/* After a refusal: whether to try again. Leaves errno alone, as does the next. */
bool task_limit_make_room(struct room_wait *wait);
void task_limit_done(const struct room_wait *wait);

/* The value of call, which is repeated while is_refused, an expression of `result`, holds. */
#define WITH_ROOM_FOR_TASK(call, is_refused)                                                       \
	({                                                                                         \
		struct room_wait wait = {0};                                                       \
		int result;                                                                        \
		do                                                                                 \
			result = call;                                                             \
		while ((is_refused) && task_limit_make_room(&wait));                               \
		task_limit_done(&wait);                                                            \
		result;                                                                            \
	})
