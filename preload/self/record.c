#include "self/record.h"

#include "base/libunwind_copy.h"
#include "base/sys.h"
#include "capture/names/save_names.h"
#include "capture/writer/pool.h"
#include "capture/writer/stack_table.h"
#include "self/own_modules.h"
#include "self/private_fds.h"
#include "self/process.h"

struct log_writer own_log;

void log_reset(uint16_t flags)
{
	LARGE static _Alignas(uint64_t) uint8_t backlog[BACKLOG_BYTES];
	own_log.backlog.bytes = backlog;
	own_target_begin();
	writer_start(&own_log, &own_target, &process.settings, process.folder, flags);
	title_start();
}

void record_after_fork(void)
{
	pool_after_fork(&own_log);
	helpers_after_fork();
	modules_after_fork();
	libunwind_after_fork();
}

bool record_pair_now(enum log_kind kind, uint64_t first, uint64_t second)
{
	uint64_t time_us = writer_time_us(&own_log, clock_ns(CLOCK_MONOTONIC));
	return writer_numbers(&own_log, kind, (uint64_t[]){first, second, time_us + 1}, 3);
}

void record_prepare(void)
{
	modules_add_all(&own_target);
	unwind_prepare(&own_target);
	save_all_names(&own_log);
	if (writer_lock(&own_log)) {
		stack_table_open(&own_log.stacks);
		writer_unlock(&own_log);
	}
}
