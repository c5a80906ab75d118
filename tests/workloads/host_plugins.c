/* Programs that load and unload code. The plugins lie in the working folder. */
#include "scenario.h"
#include <dlfcn.h>
#include <link.h>

static void use(const char *file, const char *name, double ms)
{
	void *plugin = dlopen(file, RTLD_NOW);
	REQUIRE(plugin);
	((void (*)(double))dlsym(plugin, name))(ms);
	REQUIRE(!dlclose(plugin));
}

FRAME static void use_red(double ms)
{
	use("./libred.so", "in_red", ms);
}

FRAME static void use_tan(double ms)
{
	use("./libtan.so", "in_tan", ms);
}

static void *alternate(void *unused)
{
	for (int i = 0; i < 250; i++) {
		use_red(0.7);
		use_tan(0.7);
	}
	return unused;
}

static void same_address(void)
{
	alternate(NULL);
}

static void storm(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, alternate, NULL));
	alternate(NULL);
	pthread_join(thread, NULL);
}

static void replaced_before_first_sample(void)
{
	void *plugin = dlopen("./libred.so", RTLD_NOW);
	REQUIRE(plugin && !rename("libtan.so", "libred.so"));
	((void (*)(double))dlsym(plugin, "in_red"))(150);
}

static void loaded_then_left(void)
{
	void *plugin = dlopen("./libred.so", RTLD_NOW);
	REQUIRE(plugin && !chdir("/"));
	((void (*)(double))dlsym(plugin, "in_red"))(150);
}

static void *bystander(void *unused)
{
	work(100);
	return unused;
}

static int with_lock(struct dl_phdr_info *object, size_t size, void *unused)
{
	in_thread(bystander, unused);
	work(100);
	return object && size;
}

static void loader_lock_held(void)
{
	REQUIRE(dl_iterate_phdr(with_lock, NULL));
}

static int is_libunwind(struct dl_phdr_info *object, size_t size, void *unused)
{
	return size && !unused && strstr(object->dlpi_name, "libunwind");
}

static void libunwind_unseen(void)
{
	work(150);
	REQUIRE(!dl_iterate_phdr(is_libunwind, NULL) && !dlerror());
}

SCENARIOS(SCENARIO(same_address), SCENARIO(storm), SCENARIO(replaced_before_first_sample),
	  SCENARIO(loaded_then_left), SCENARIO(loader_lock_held), SCENARIO(libunwind_unseen))
