/* From a sample's registers and copy of the stack to its frames. */
#pragma once
#include "capture/writer/writer.h"
#include "psym/attach/target/go_stacks.h"
#include "psym/attach/target/kernel_names.h"
#include "psym/attach/target/remote.h"
#include "psym/attach/trace.h"

struct walker {
	struct stack stack; /* for all processes: its memo stays empty, as no module is permanent */
	kernel_names kernel;
	struct cgo_calls cgo_calls;
};

void walker_start(struct walker *walker, bool wants_kernel);
void walker_free(struct walker *walker);

/* Sets the sample's activity and cause too. The stack lasts until the next call. */
const struct stack *walk_sample(struct walker *walker, struct remote *remote,
				const struct trace *trace, struct sample *sample);
