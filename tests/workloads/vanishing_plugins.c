/* Plugins whose files do not stay. Further arguments are builds of names/plugin.c. */
// build: -ldl
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "scenario.h"

/* With a fixed date, as from an archive. */
static void copy_into(int to, const char *path)
{
	int from = open(path, O_RDONLY);
	REQUIRE(to >= 0 && sendfile(to, from, NULL, 1 << 24) > 0 && !close(from));
	REQUIRE(!futimens(to, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}));
}

static void *unpack(const char *path)
{
	int fd = open("unpacked.so", O_WRONLY | O_CREAT | O_TRUNC, 0755);
	copy_into(fd, path);
	close(fd);
	return dlopen("./unpacked.so", RTLD_NOW);
}

FRAME static void run_plugin(void *plugin)
{
	REQUIRE(plugin);
	((void (*)(double))dlsym(plugin, "enter"))(300);
	REQUIRE(!dlclose(plugin));
}

static void deleted(void)
{
	void *plugin = unpack(scenario_arguments[2]);
	REQUIRE(!unlink("unpacked.so"));
	run_plugin(plugin);
}

/* Its pages cannot be moved, so only what the loader has mapped can be saved. */
static void deleted_and_locked(void)
{
	Dl_info found;
	void *plugin = unpack(scenario_arguments[2]);
	REQUIRE(!unlink("unpacked.so") && dladdr(dlsym(plugin, "enter"), &found));
	REQUIRE(!mlock(found.dli_fbase, 1));
	run_plugin(plugin);
}

static void from_memory(void)
{
	char path[32];
	int fd = memfd_create("plugin", 0);
	copy_into(fd, scenario_arguments[2]);
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	void *plugin = dlopen(path, RTLD_NOW);
	close(fd);
	run_plugin(plugin);
}

static void in_turn(void)
{
	run_plugin(unpack(scenario_arguments[2]));
	run_plugin(unpack(scenario_arguments[3]));
}

SCENARIOS(SCENARIO(deleted), SCENARIO(deleted_and_locked), SCENARIO(from_memory), SCENARIO(in_turn))
