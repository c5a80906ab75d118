/* What may happen to a recording's files while the program runs. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "wander.h"

FRAME static void *fill_log(void *unused)
{
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 600)
		wander(100);
	return unused;
}

FRAME static void renames_folder(void)
{
	REQUIRE(!rename("psamp.data", "moved"));
	fill_log(NULL);
	in_thread(fill_log, NULL);
	/* This fails if the recorder has made the folder anew. */
	REQUIRE(!rename("moved", "psamp.data"));
}

FRAME static void deletes_log(void)
{
	REQUIRE(!system(
		"mkdir kept && ln psamp.data/log_troubles*.psamp kept && rm -r psamp.data"));
	fill_log(NULL);
}

static void write_map(const char *mode, const char *lines)
{
	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, mode);
	REQUIRE(map && fputs(lines, map) >= 0 && !fclose(map));
	if (!strcmp(scenario_arguments[1], "generates_code"))
		REQUIRE(!symlink(path, "map"));
}

/* Stands for an earlier process with this pid. The second argument is how the next opens its map.
 */
static void leaves_map(void)
{
	write_map("w", "10000000 b stale_name\n");
	execl(scenario_arguments[0], scenario_arguments[0], "generates_code", scenario_arguments[2],
	      NULL);
}

static void generates_code(void)
{
	/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
	static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
	char *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(code, loop, sizeof loop);
	memcpy(code + 0x100, loop, sizeof loop);
	write_map(scenario_arguments[2], "10000100 b fresh_name\n20000000 b other_code\n");
	for (int turn = 0; milliseconds(CLOCK_THREAD_CPUTIME_ID) < 700; turn++)
		((void (*)(long))(code + turn % 2 * 0x100))(1000000 + rand() % 1000000);
}

SCENARIOS(SCENARIO(renames_folder), SCENARIO(deletes_log), SCENARIO(leaves_map),
	  SCENARIO(generates_code))
