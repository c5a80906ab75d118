/* Threads that wait for locks and for work. It prints what it has timed itself, in seconds. */
#include "scenario.h"

enum { ROUNDS = 20, HELD_MS = 20, IDLERS = 6 };

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t *index_lock;
static pthread_barrier_t turn;
static double ledger_ms, index_ms;

FRAME static void audit(void)
{
	compute_ms(HELD_MS);
}

FRAME static void flush(void)
{
	usleep(1000 * HELD_MS);
}

FRAME static void tidy_up(void)
{
	compute_ms(HELD_MS / 2.0);
}

FRAME static void deposit(void)
{
	ledger_ms -= milliseconds(CLOCK_MONOTONIC);
	pthread_mutex_lock(&ledger_lock);
	ledger_ms += milliseconds(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&ledger_lock);
}

FRAME static void look_up(void)
{
	index_ms -= milliseconds(CLOCK_MONOTONIC);
	pthread_rwlock_rdlock(index_lock);
	index_ms += milliseconds(CLOCK_MONOTONIC);
	pthread_rwlock_unlock(index_lock);
}

static void *hold(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_rwlock_wrlock(index_lock);
		pthread_mutex_lock(&ledger_lock);
		pthread_barrier_wait(&turn);
		audit();
		flush();
		pthread_mutex_unlock(&ledger_lock);
		tidy_up();
		pthread_rwlock_unlock(index_lock);
		pthread_barrier_wait(&turn);
	}
	return unused;
}

static void *await_work(void *unused)
{
	pthread_mutex_lock(&queue_lock);
	while (!pthread_cond_wait(&has_work, &queue_lock))
		continue;
	return unused;
}

int main(void)
{
	pthread_t thread;
	index_lock = malloc(sizeof *index_lock);
	pthread_rwlock_init(index_lock, NULL);
	pthread_barrier_init(&turn, NULL, 2);
	for (int i = 0; i < IDLERS; i++)
		REQUIRE(!pthread_create(&thread, NULL, await_work, NULL));
	REQUIRE(!pthread_create(&thread, NULL, hold, NULL));
	for (int i = 0; i < ROUNDS; i++) {
		pthread_barrier_wait(&turn);
		deposit();
		look_up();
		pthread_barrier_wait(&turn);
	}
	pthread_join(thread, NULL);
	printf("{\"ledger\": %f, \"index\": %f}\n", ledger_ms / 1e3, index_ms / 1e3);
}
