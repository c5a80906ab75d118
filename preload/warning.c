#include "warning.h"

#include <string.h>
#include <unistd.h>

#include "engine/sample_signal.h"
#include "self/process.h"

static bool was_given;

void warning_mute(void)
{
	was_given = true;
}

bool warning_was_given(void)
{
	return was_given;
}

void warning_print(char *text)
{
	uint64_t mask;
	if (was_given || !mask_block_all(&mask))
		return;
	was_given = true;
	size_t length = strlen(text);
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ' || text[i] == 0x7f)
			text[i] = '?';
	text[length] = '\n';
	/* A closed pipe or a file at its size limit raises a signal fatal to the host. */
	long result = sys(SYS_write, STDERR_FILENO, text, length + 1);
	uint64_t raised = result == -EPIPE ? SIGNAL_BIT(SIGPIPE) : SIGNAL_BIT(SIGXFSZ);
	if (result == -EPIPE || result == -EFBIG)
		sys(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
	mask_restore(mask);
}

static const char *cause_of(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return "permission denied";
	case EROFS:
		return "read-only file system";
	case ENOSPC:
	case EDQUOT:
		return "no space left";
	case ENOTDIR:
	case EEXIST:
		return "not a folder";
	case ENOENT:
		return "it cannot be created";
	case ELOOP:
		return "it is another user's symbolic link";
	case EFBIG:
		return "the limit on file size forbids it; see ulimit -f";
	case ENAMETOOLONG:
		return "the name is too long";
	case ENODEV:
		return "its file system cannot map files";
	default:
		return NULL;
	}
}

void warn_of_folder(int error)
{
	char number[16];
	FORMAT(number, "errno %d", error);
	warn("cannot record in %.*s (%s); set PSAMP_DIR to a writable folder", 800,
	     process.folder ?: process.settings.dir, cause_of(error) ?: number);
}
