/* Reads one log into the builder. */
#pragma once
#include "profile/load/builder.h"

struct error *ingest_log(struct builder *builder, uint32_t log);
