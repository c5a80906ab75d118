#include "config.h"

#include <string.h>
#include <unistd.h>

#include "base/startup_arena.h"
#include "base/sys.h"
#include "environment.h"
#include "self/objects.h"
#include "self/process.h"
#include "warning.h"

void config_read_run(struct run *run)
{
	const char *at = environment_get(RUN_VARIABLE) ?: "";
	*run = (struct run){.is_off = !strcmp(at, RUN_IS_OFF)};
	run->id = text_number(&at, 16);
	at += *at == ':';
	run->start_ns = text_number(&at, 10);
	at += *at == ':';
	run->first_pid = (int)text_number(&at, 10);
	run->has_warned = !strcmp(at, ":warned");
}

void config_read_settings(void)
{
	struct setting_mistake mistake = settings_read(environ, startup_alloc, &process.settings);
	int shown = MIN(mistake.length, 200);
	if (mistake.cause)
		warn("%s=%.*s is not valid and is ignored: %s; use %s", mistake.setting->name,
		     shown, mistake.text, mistake.cause, mistake.setting->expected);
	else if (mistake.setting)
		warn("%.*s is no setting and is ignored; did you mean %s?", shown, mistake.text,
		     mistake.setting->name);
}

long config_resolve_folder(void)
{
	enum { ROOM_FOR_NAMES = 128 };
	char path[PATH_MAX];
	bool has_cwd = sys(SYS_getcwd, path, sizeof path) > 0 && *path == '/';
	process.first_cwd = (has_cwd ? startup_strdup(path) : NULL) ?: ".";
	if (!path_resolve(path, sizeof path - ROOM_FOR_NAMES, process.first_cwd,
			  process.settings.dir))
		return -ENAMETOOLONG;
	/* With a slash at its end, a path is followed even if it is a link. */
	for (char *last = path + strlen(path) - 1; last > path && *last == '/'; last--)
		*last = 0;
	process.folder = startup_strdup(path);
	return process.folder ? 0 : -ENOMEM;
}

/* Makes each relative path to one of our libraries absolute. Returns whether there was any. */
static bool resolve_preload(char *out, size_t size)
{
	bool changed = false, fits = text_format(out, size, "LD_PRELOAD=");
	for (const char *at = environment_get("LD_PRELOAD") ?: ""; *at && fits;) {
		const char *item = at, *base = at;
		for (; *at && *at != ':' && *at != ' '; at++)
			base = *at == '/' ? at + 1 : base;
		at += !!*at;
		bool is_relative = *item != '/' && *item != '$' && base != item &&
				   text_after(base, "libpsamp");
		size_t used = strlen(out);
		fits = text_format(out + used, size - used, "%s%s%.*s",
				   is_relative ? process.first_cwd : "", is_relative ? "/" : "",
				   (int)(at - item), item);
		changed |= is_relative;
	}
	for (const char *c = process.first_cwd; *c; c++)
		fits &= *c != ':' && *c != ' ';
	return changed && fits;
}

void config_pass_on(const struct run *run)
{
	char variable[PATH_MAX], *changes[4] = {0}, **next = changes;
	if (!run->start_ns || (warning_is_kept() && !run->has_warned)) {
		FORMAT(variable, RUN_VARIABLE "=%016lx:%lu:%d%s", process.run, process.run_start_ns,
		       run->start_ns ? run->first_pid : process.pid,
		       warning_is_kept() ? ":warned" : "");
		next += !!(*next = startup_strdup(variable));
	}
	const char *given_folder = environment_get("PSAMP_DIR") ?: "";
	if (process.folder && *process.folder == '/' && strcmp(given_folder, process.folder) != 0) {
		FORMAT(variable, "PSAMP_DIR=%s", process.folder);
		next += !!(*next = startup_strdup(variable));
	}
	if (*objects_own_map()->l_name != '/' && resolve_preload(variable, sizeof variable))
		*next = startup_strdup(variable);
	if (*changes)
		environment_change(changes);
}
