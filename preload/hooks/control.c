/* The library's side of psamp.h. */
#include <string.h>
#include <unistd.h>

#include "abi/psamp.h"
#include "engine/control.h"
#include "engine/recorder.h"
#include "hooks/hook.h"
#include "init.h"

/* Exported under the header's names, for languages that call C by name. */
HOOK int exported_start(void) __asm__("psamp_start");
HOOK int exported_stop(void) __asm__("psamp_stop");
HOOK int exported_label(const char *label) __asm__("psamp_label");

_Static_assert(PSAMP_LABEL_MAX < LABEL_BYTES, "the header promises this much");

/* Another library's constructor may call before ours has run. */
static bool is_recording(void)
{
	if (!recorder_is_on)
		init_once();
	return recorder_is_on;
}

int exported_start(void)
{
	return is_recording() && control_set_wanted(true);
}

int exported_stop(void)
{
	return is_recording() && control_set_wanted(false);
}

int exported_label(const char *label)
{
	if (!is_recording())
		return 0;
	control_set_label(label ?: "");
	return 1;
}

HOOK size_t confstr(int name, char *buffer, size_t size)
{
	static const struct psamp_calls_ calls = {exported_start, exported_stop, exported_label};
	const void *answer = &calls;
	if (name != PSAMP_CALLS_NAME_ || size != sizeof answer)
		return NEXT(confstr)(name, buffer, size);
	memcpy(buffer, &answer, size);
	return size;
}
