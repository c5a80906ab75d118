#include "psym/push/whole_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/access.h"
#include "base/memory.h"

struct error *write_whole_file(const char *folder, const char *name, const void *bytes, size_t size)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, name);
	AUTO_FREE char *draft = xformat("%s/.%s.tmp", folder, name);
	unlink(draft);
	/* Exclusively, because others may be able to put a link there. */
	FILE *file = fopen(draft, "wxe");
	bool is_done = file && fwrite(bytes, 1, size, file) == size && !fflush(file) &&
		       !fdatasync(fileno(file)) && !rename(draft, path);
	struct error *error = is_done ? NULL : error_from_errno(NULL, "cannot write %s", path);
	if (file)
		fclose(file);
	if (error)
		unlink(draft);
	return error;
}

struct error *make_folder(const char *path, const char *remedy)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
		if (mkdir(part, 0777) && errno != EEXIST)
			return error_from_errno(remedy, "cannot make the folder %s", path);
	}
	AUTO_FREE char *inside = xformat("%s/.", path);
	return path_allows(inside, W_OK | X_OK)
		       ? NULL
		       : error_from_errno(remedy, "cannot write in %s", path);
}
