/* A server with one planted cause of slowness, beside an idle pool, a listener and a timer. */
#include <poll.h>
#include <sys/socket.h>

#include "scenario.h"

enum { POOL = 6, REQUESTS = 12, BACKEND_MS = 80 };

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER, has_reply = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static int ends[2];

FRAME static void stand_by(void)
{
	pthread_mutex_lock(&pool_lock);
	pthread_cond_wait(&has_job, &pool_lock);
}

FRAME static void *pool_thread(void *unused)
{
	stand_by();
	return unused;
}

FRAME static void *listener(void *unused)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	REQUIRE(!bind(fd, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)));
	REQUIRE(!listen(fd, 1) && accept(fd, NULL, NULL) >= 0);
	return unused;
}

FRAME static void *heartbeat(void *unused)
{
	while (!usleep(100000))
		continue;
	return unused;
}

static pthread_t start(void *(*routine)(void *))
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, routine, NULL));
	return thread;
}

static void start_bystanders(void)
{
	for (int i = 0; i < POOL; i++)
		start(pool_thread);
	start(listener);
	start(heartbeat);
}

FRAME static void query_db(void)
{
	struct timespec until;
	if (ends[0]) {
		poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, BACKEND_MS);
		return;
	}
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec++;
	pthread_mutex_lock(&accounts);
	pthread_cond_timedwait(&has_reply, &accounts, &until);
	pthread_mutex_unlock(&accounts);
}

FRAME static void handle(void)
{
	query_db();
	work(1);
}

FRAME static void *serve(void *unused)
{
	for (int i = 0; i < (ends[0] ? REQUESTS : 1); i++)
		handle();
	return unused;
}

static void reply(void)
{
	start_bystanders();
	pthread_join(start(serve), NULL);
}

static void backend(void)
{
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	reply();
}

FRAME static void *transfer(void *unused)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&ledger); /* TRANSFER WAITS */
	return unused;
}

FRAME static void *audit(void *unused)
{
	pthread_mutex_lock(&ledger);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&accounts); /* AUDIT WAITS */
	return unused;
}

static void deadlock(void)
{
	start_bystanders();
	pthread_barrier_init(&both, NULL, 2);
	start(transfer);
	start(audit);
	sleep(1);
}

FRAME static void *deposit(void *unused)
{
	for (int i = 0; i < REQUESTS; i++) {
		pthread_mutex_lock(&ledger); /* DEPOSIT WAITS */
		usleep(20000);
		pthread_mutex_unlock(&ledger);
	}
	return unused;
}

static void lock(void)
{
	start_bystanders();
	pthread_t threads[] = {start(deposit), start(deposit), start(deposit), start(deposit)};
	for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
		pthread_join(threads[i], NULL);
}

SCENARIOS(SCENARIO(backend), SCENARIO(reply), SCENARIO(lock), SCENARIO(deadlock))
