#include "capture/perf/core_kinds.h"

#include "base/sys.h"
#include "base/text.h"

enum { PMU_TYPE_SHIFT = 32 }; /* PERF_PMU_TYPE_SHIFT, from Linux 5.13 */

/* 0 if there is no such PMU. */
static uint64_t pmu_type(const char *name)
{
	char path[64], text[16] = {0};
	FORMAT(path, "/sys/bus/event_source/devices/cpu_%s/type", name);
	int fd = open_regular(path, &(struct stat){0});
	if (fd < 0)
		return 0;
	sys(SYS_pread64, fd, text, sizeof text - 1, 0);
	sys(SYS_close, fd);
	return text_number(&(const char *){text}, 10);
}

size_t core_kinds_expand(const struct perf_event_attr *attr,
			 struct perf_event_attr copies[MAX_CORE_KINDS])
{
	static const char names[MAX_CORE_KINDS][12] = {"core", "atom", "lowpower"};
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	size_t count = 0;
	copies[0] = *attr;
	for (size_t i = 0; is_generic && i < MAX_CORE_KINDS; i++) {
		uint64_t type = pmu_type(names[i]);
		if (!type)
			continue;
		copies[count] = *attr;
		copies[count++].config |= type << PMU_TYPE_SHIFT;
	}
	return count ?: 1;
}
