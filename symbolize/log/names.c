#include "log/names.h"

#include "base/memory.h"
#include "log/record.h"

#define NAME_IN(names, value) ((value) < COUNT_OF(names) ? (names)[value] : "unknown")

const char *log_kind_name(unsigned kind)
{
	static const char *const names[] = {
		"pending",  "process", "event", "module", "unload",   "thread",
		"stack",    "sample",  "free",	"total",  "unplaced", "clock",
		"function", "runtime", "hold",	"title",  "resident", "label_time"};
	return kind == LOG_SEGMENT_START ? "segment" : NAME_IN(names, kind);
}

const char *log_state_name(unsigned state)
{
	static const char *const names[] = {"running", "exited", "execed", "detached"};
	return NAME_IN(names, state);
}

const char *log_status_name(unsigned status)
{
	static const char *const names[] = {"ok", "degraded", "unavailable"};
	return NAME_IN(names, status);
}

const char *log_activity_name(unsigned activity)
{
	static const char *const names[] = {"user", "system", "runnable", "blocked"};
	return NAME_IN(names, activity);
}

const char *log_language_name(unsigned language)
{
	static const char *const names[] = {"native", "kernel", "python", "java", "javascript"};
	return NAME_IN(names, language);
}

const char *log_runtime_status_name(unsigned status)
{
	static const char *const names[] = {"ok", "unknown-version", "unknown-build"};
	return NAME_IN(names, status);
}

const char *log_mark_name(uint64_t mark)
{
	static const char *const names[] = {"[gap]", "[unread Python]", "[unread Java]"};
	return mark < COUNT_OF(names) ? names[mark] : "[unknown]";
}

const char *log_unit_name(unsigned unit)
{
	static const char *const names[] = {"ns", "count", "bytes"};
	return NAME_IN(names, unit);
}
