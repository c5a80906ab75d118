/* Takes the arguments out of a log that is to be sent on. */
#pragma once
#include "log/file.h"

/* bytes is the writable memory at file->data. Every record keeps its offset and size. */
struct error *redact_arguments(const struct log_input *file, uint8_t *bytes);
