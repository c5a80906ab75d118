#include "engine/host/interrupted.h"

#include "base/arch.h"
#include "engine/host/timer_safety.h"

bool signal_ended_sleep(const ucontext_t *context)
{
	return timer_safety() >= TIMERS_NEED_RESTART && arch_call_was_interrupted(context);
}
