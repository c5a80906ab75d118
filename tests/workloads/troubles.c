/* Programs that give the report something to warn of. */
#include "../support/perf_filter.h"
#include "scenario.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { MB = 1000000 };

static void *volatile kept;

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void become_threaded(void)
{
	pthread_t thread;
	REQUIRE(!pthread_create(&thread, NULL, idle, NULL));
}

/* The argument is the limit on threads, or "max". */
static void at_task_limit(void)
{
	struct rlimit limit;
	become_threaded();
	REQUIRE(!getrlimit(RLIMIT_NPROC, &limit));
	limit.rlim_cur = strtoul(scenario_arguments[2], NULL, 10) ?: limit.rlim_max;
	REQUIRE(!setrlimit(RLIMIT_NPROC, &limit));
	work(300);
}

static void without_clone(void)
{
	struct sock_filter code[] = CALL_FILTER(SYS_clone, SECCOMP_RET_ERRNO | EPERM);
	struct sock_fprog program = {sizeof code / sizeof *code, code};
	become_threaded();
	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	work(300);
}

static void handle(int number)
{
	(void)number;
	work(200);
}

static void on_other_stack(void)
{
	static char stack[256 << 10];
	struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
	REQUIRE(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
}

static void in_kernel(void)
{
	static char buffer[MB];
	int fd = open("/dev/zero", O_RDONLY);
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 300)
		REQUIRE(read(fd, buffer, sizeof buffer) > 0);
}

static void allocating(void)
{
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < 500)
		for (int i = 0; i < 20000; i++)
			free(kept = malloc(64));
}

/* The arguments are the megabytes to take from malloc, and from mmap. */
static void holding(void)
{
	size_t allocated = strtoul(scenario_arguments[2], NULL, 10) * MB;
	size_t mapped = strtoul(scenario_arguments[3], NULL, 10) * MB;
	memset(kept = malloc(allocated), 1, allocated);
	REQUIRE(!mapped || mmap(NULL, mapped, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
}

static void holding_in_children(void)
{
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();
		if (!child) {
			holding();
			exit(0);
		}
		await_success(child);
	}
}

SCENARIOS(SCENARIO(at_task_limit), SCENARIO(without_clone), SCENARIO(on_other_stack),
	  SCENARIO(in_kernel), SCENARIO(allocating), SCENARIO(holding),
	  SCENARIO(holding_in_children))
