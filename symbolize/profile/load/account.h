/* Holds the samples against the kernel's own counts, and shows the difference as [unattributed]. */
#pragma once
#include "profile/load/builder.h"

struct error *account_for_rest(struct builder *builder);
