#include "config.h"

#include <string.h>
#include <unistd.h>

#include "environment.h"
#include "sample/objects.h"
#include "sample/process.h"
#include "sample/sys.h"
#include "warning.h"

void config_read_run(struct run *run)
{
	const char *at = environment_get(RUN_VARIABLE) ?: "";
	*run = (struct run){.is_off = !strcmp(at, RUN_IS_OFF)};
	run->id = text_number(&at, 16);
	at += *at == ':';
	run->start_ns = text_number(&at, 10);
	run->has_warned = !strcmp(at, ":warned");
}

/* Programs that set their title write over the environment's strings. */
static const char *kept(const char *value)
{
	LARGE static char store[2 * PATH_MAX];
	static size_t used;
	size_t size = strlen(value) + 1;
	if (size > sizeof store - used)
		return value;
	used += size;
	return memcpy(store + used - size, value, size);
}

static void read_variable(const char *variable)
{
	int length = 0;
	while (variable[length] && variable[length] != '=')
		length++;
	const char *value = variable + length + (variable[length] == '=');
	const struct setting *setting = setting_find(variable, length);
	if (!setting) {
		if ((setting = setting_nearest(variable, length)))
			warn("%.*s is no setting and is ignored; did you mean %s?", length,
			     variable, setting->name);
		return;
	}
	bool is_text = setting->type == SETTING_TEXT || setting->type == SETTING_EVENTS;
	if (!setting_parse(setting, is_text ? kept(value) : value, &process.settings))
		warn("%s=%.*s is not valid and is ignored; use %s", setting->name, 200, value,
		     setting->expected);
}

void config_read_settings(void)
{
	settings_set_defaults(&process.settings);
	for (char **variable = environ; variable && *variable; variable++)
		if (text_after(*variable, SETTING_PREFIX) &&
		    !text_after(*variable, RUN_VARIABLE "="))
			read_variable(*variable);
}

long config_resolve_folder(void)
{
	enum { ROOM_FOR_NAMES = 128 };
	const char *dir = process.settings.dir;
	if (sys(SYS_getcwd, process.first_cwd, sizeof process.first_cwd) < 0 ||
	    *process.first_cwd != '/')
		FORMAT(process.first_cwd, ".");
	if (!path_resolve(process.folder, sizeof process.folder - ROOM_FOR_NAMES, process.first_cwd,
			  dir))
		return -ENAMETOOLONG;
	/* With a slash at its end, a path is followed even if it is a link. */
	for (char *last = process.folder + strlen(process.folder) - 1;
	     last > process.folder && *last == '/'; last--)
		*last = 0;
	return 0;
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
	static char run_variable[64], dir_variable[PATH_MAX + 16], preload_variable[PATH_MAX];
	char *changes[4] = {0}, **next = changes;
	if (!run->start_ns || run->has_warned != warning_was_given()) {
		FORMAT(run_variable, RUN_VARIABLE "=%016lx:%lu%s", process.run,
		       process.run_start_ns, warning_was_given() ? ":warned" : "");
		*next++ = run_variable;
	}
	if (*process.settings.dir != '/' && *process.folder == '/') {
		FORMAT(dir_variable, "PSAMP_DIR=%s", process.folder);
		*next++ = dir_variable;
	}
	if (*objects_own_map()->l_name != '/' &&
	    resolve_preload(preload_variable, sizeof preload_variable))
		*next++ = preload_variable;
	if (*changes)
		environment_change(changes);
}
