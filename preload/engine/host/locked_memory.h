/* mlockall covers the host's memory only, so that ours takes nothing of its `ulimit -l`. */
#pragma once

/* Follows the host's call, which gave this result. Returns what it would have given without us. */
long locked_memory_after_mlockall(int flags, long result);
