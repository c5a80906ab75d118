/*
 * Writes the file "ready", waits for "frozen", and thaws the file system of PSAMP_DIR once all
 * threads but one have done their work.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "scenario.h"

enum { THREADS = 4, ROUNDS = 60, ROUND_MS = 5 };

static pthread_barrier_t barrier;
static atomic_int finished;
static int folder;

static void meet(void)
{
	pthread_barrier_wait(&barrier);
}

FRAME static void while_frozen(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		work(ROUND_MS);
		REQUIRE(!munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
				4096));
	}
}

static void *take_part(void *unused)
{
	work(30);
	meet();
	REQUIRE(!close(creat("ready", 0600)));
	while (access("frozen", F_OK))
		usleep(10000);
	while_frozen();
	REQUIRE(++finished != THREADS - 1 || !ioctl(folder, FITHAW, 0));
	meet();
	return unused;
}

static void works_while_frozen(void)
{
	pthread_t threads[THREADS];
	REQUIRE((folder = open(getenv("PSAMP_DIR"), O_RDONLY)) >= 0);
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, take_part, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

SCENARIOS(SCENARIO(works_while_frozen))
