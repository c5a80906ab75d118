/* What a log says about its process's arguments and title. */
#pragma once
#include "profile/load/builder.h"

void command_line_read(struct builder *builder, struct profile_process *process,
		       const struct log_process *record);

void command_line_retitle(struct builder *builder, struct profile_process *process,
			  const char *title);
