/*
 * A hybrid Intel processor has a PMU for each kind of core. An event counts only while its thread
 * runs on that PMU's cores, and one that names no PMU gets the P-cores'.
 */
#pragma once
#include <linux/perf_event.h>
#include <stddef.h>

enum { MAX_CORE_KINDS = 3 };

/*
 * Makes a copy of attr for each kind of core, and returns their number. That is 1 on any other
 * processor, for software events, and for raw codes, whose meaning differs between the kinds.
 * It opens files.
 */
size_t core_kinds_expand(const struct perf_event_attr *attr,
			 struct perf_event_attr copies[MAX_CORE_KINDS]);
