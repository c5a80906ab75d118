/* What to call the enumerations of abi/log_format.h. A value that is not known is "unknown". */
#pragma once
#include <stdint.h>

const char *log_kind_name(unsigned kind);
const char *log_state_name(unsigned state);
const char *log_status_name(unsigned status);
const char *log_activity_name(unsigned activity);
const char *log_language_name(unsigned language);
const char *log_runtime_status_name(unsigned status);
const char *log_unit_name(unsigned unit);

/* The name of its pseudo-frame. */
const char *log_mark_name(uint64_t mark);
