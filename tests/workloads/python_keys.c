/*
 * Keeps thread states under a pthread key as CPython does, and has the recorder's own code find
 * them. It is built for each libc.
 */
// build: preload/capture/runtimes/cpython_thread.c preload/capture/runtimes/cpython_layout.c
#include "capture/runtimes/cpython_reader.h"
#include "scenario.h"

static struct cpython python;
static pthread_key_t state_key;
static pthread_t main_thread;
static uint64_t main_state[64];

/* The recorder's own would bring in most of its base. */
bool page_is_readable(uint64_t address)
{
	return syscall(SYS_rt_sigprocmask, -1, address & -8, 0, 8) && errno == EINVAL;
}

static uint64_t state_of(pthread_t thread)
{
	struct runtime_memory memory = {0};
	struct cpython_reader reader = {&python, cpython_layout_of(12), .memory = &memory};
	return cpython_thread_state(&reader, (uint64_t)thread);
}

static void adopt(uint64_t *state)
{
	state[2] = (uint64_t)&python;
	state[cpython_layout_of(12)->thread_id / 8] = (uint64_t)pthread_self();
	REQUIRE(!pthread_setspecific(state_key, state));
}

static void *in_second_thread(void *unused)
{
	uint64_t state[64] = {0};
	REQUIRE(!state_of(pthread_self()));
	REQUIRE(!pthread_setspecific(state_key, main_state) && !state_of(pthread_self()));
	adopt(state);
	REQUIRE(state_of(pthread_self()) == (uint64_t)state);
	REQUIRE(state_of(main_thread) == (uint64_t)main_state);
	return unused;
}

static void find_states(int earlier_keys)
{
	static uint64_t other_value[64];
	for (int i = 0; i <= earlier_keys; i++)
		REQUIRE(!pthread_key_create(&state_key, NULL) &&
			!pthread_setspecific(state_key, other_value));
	main_thread = pthread_self();
	adopt(main_state);
	REQUIRE(state_of(main_thread) == (uint64_t)main_state);
	in_thread(in_second_thread, NULL);
	python.keys_offset = python.state_key = 0;
	in_thread(in_second_thread, NULL);
}

static void first_key(void)
{
	find_states(0);
}

static void late_key(void)
{
	find_states(120);
}

static void holding_mutexes(void)
{
	static pthread_mutex_t mutexes[3];
	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	for (int i = 0; i < 3; i++)
		REQUIRE(!pthread_mutex_init(&mutexes[i], &recursive) &&
			!pthread_mutex_lock(&mutexes[i]));
	find_states(0);
}

SCENARIOS(SCENARIO(first_key), SCENARIO(late_key), SCENARIO(holding_mutexes))
