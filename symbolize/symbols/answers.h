/* Turns what a batch found into the frames and the status that callers get. */
#pragma once
#include "symbols/batch.h"

/* Fills request->out and request->status, with strings from batch->results. */
void write_answers(struct batch *batch, const struct module_files *files,
		   const struct module_request *request);
