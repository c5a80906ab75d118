/* The step from a frame that no CFI describes: by its machine code, or by the frame pointer. */
#pragma once
#include "capture/unwind/walk.h"

enum step_result step_without_cfi(struct walk *walk);
