/* What PSAMP_MAX_TOTAL has removed from a recording's folders, as the logs that are left tell. */
#pragma once
#include "profile/load/recorded_logs.h"

struct log_removals recording_removals(const struct recording *recording);
