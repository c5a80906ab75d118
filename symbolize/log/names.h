/* What to call the enumerations of abi/log_format.h. A value that is not known is "unknown". */
#pragma once

const char *log_kind_name(unsigned kind);
const char *log_state_name(unsigned state);
const char *log_status_name(unsigned status);
const char *log_activity_name(unsigned activity);
const char *log_unit_name(unsigned unit);
