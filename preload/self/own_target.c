#include "self/own_target.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/sys.h"
#include "base/text.h"
#include "capture/modules/view.h"
#include "self/frozen_disk.h"
#include "self/module_files.h"
#include "self/objects.h"
#include "self/own_modules.h"
#include "self/private_fds.h"
#include "self/process.h"

struct target own_target;

static bool read_memory(struct target *target, uint64_t runtime_addr, void *buffer, size_t size)
{
	(void)target;
	return range_is_readable((const void *)runtime_addr, size) &&
	       memcpy(buffer, (const void *)runtime_addr, size);
}

static bool can_read(struct target *target, uint64_t runtime_addr)
{
	(void)target;
	return page_is_readable(runtime_addr);
}

void own_target_begin(void)
{
	static const struct target_ops ops = {
		.read = read_memory,
		.can_read = can_read,
		.find_module = own_modules_find,
		.pin_module = own_modules_pin,
		.allow_unloads = own_modules_allow_unloads,
		.open_module = module_open_file,
		.with_fds = with_private_fds,
		.await_disk = frozen_disk_await_thaw,
	};
	struct target *target = &own_target;
	target->ops = &ops;
	target->unwind = process.settings.unwind;
	target->is_own = true;
	target->pid = process.pid;
	FORMAT(target->proc, "/proc/self");
	target->root = "";
	target->cpu_clock = CLOCK_PROCESS_CPUTIME_ID;
	target->page_size = process.page_size;
	target->recorder_cwd = process.first_cwd;
	target->recorder_path = objects_own_map()->l_name;
	target->identity = (struct identity){
		.pid = process.pid,
		.parent_pid = process.parent_pid,
		.run = process.run,
		.start_ns = process.start_ns,
		.start_realtime_ns = process.start_realtime_ns,
		.cpu_at_start_ns = process.cpu_at_start_ns,
		.clock_offset_ns = monotonic_offset_ns,
		.born_realtime_ns = process.start_realtime_ns,
		.random = process.random,
		.command = process.command,
		.command_size = process.command_size,
		.cwd = process.first_cwd,
	};
	sys(SYS_prctl, PR_GET_NAME, target->identity.name);
}

struct module *own_module_at(uint64_t runtime_addr, bool is_live)
{
	struct module_view view = {.target = &own_target};
	struct module *module = modules_find(&view, runtime_addr, is_live);
	modules_close_view(&view);
	return module;
}
