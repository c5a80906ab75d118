// build: -std=c++17 -fno-builtin -ldl
/*
 * usage: allocator_calls forms|mix|leaks|churn|fork|failures|hoard COUNT
 *        allocator_calls plugin COUNT LIBRARY
 *
 * Allocates known amounts, each from a function of its own, with COUNT calls of each.
 */
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static void *volatile block;
static const std::align_val_t align{64};
static void (*volatile stored_free)(void *) = free;

#define SITE(name, body)                                                                           \
	extern "C" __attribute__((noinline)) void name(void)                                       \
	{                                                                                          \
		for (long i = 0; i < count; i++) {                                                 \
			void *p;                                                                   \
			body;                                                                      \
			block = nullptr;                                                           \
		}                                                                                  \
	}

/* Each asks for 1,024 bytes a round, and frees them. */
#define FORMS(X)                                                                                   \
	X(malloc, malloc(1024), stored_free(p))                                                    \
	X(calloc, calloc(8, 128), free(p))                                                         \
	X(realloc, realloc(malloc(24), 1000), free(p))                                             \
	X(reallocarray, reallocarray(nullptr, 2, 512), block = realloc(p, 0))                      \
	X(aligned_alloc, aligned_alloc(64, 1024), free(p))                                         \
	X(memalign, memalign(64, 1024), free(p))                                                   \
	X(valloc, valloc(1024), free(p))                                                           \
	X(posix_memalign, posix_memalign(&p, 64, 1024) ? nullptr : p, free(p))                     \
	X(new, operator new(1024), operator delete(p))                                             \
	X(new_sized, operator new(1024), operator delete(p, 1024))                                 \
	X(new_nothrow, operator new(1024, std::nothrow), operator delete(p, std::nothrow))         \
	X(new_aligned, operator new(1024, align), operator delete(p, align))                       \
	X(new_aligned_sized, operator new(1024, align), operator delete(p, 1024, align))           \
	X(new_both, operator new(1024, align, std::nothrow),                                       \
		    operator delete(p, align, std::nothrow))                                       \
	X(array, operator new[](1024), operator delete[](p))                                       \
	X(array_sized, operator new[](1024), operator delete[](p, 1024))                           \
	X(array_nothrow, operator new[](1024, std::nothrow), operator delete[](p, std::nothrow))   \
	X(array_aligned, operator new[](1024, align), operator delete[](p, align))                 \
	X(array_aligned_sized, operator new[](1024, align), operator delete[](p, 1024, align))     \
	X(array_both, operator new[](1024, align, std::nothrow),                                   \
		      operator delete[](p, align, std::nothrow))

#define DEFINE(name, take, give) SITE(by_##name, block = p = take; if (!p) abort(); give)
FORMS(DEFINE)

#define ONCE(name, size)                                                                           \
	extern "C" __attribute__((noinline)) void *name(void)                                      \
	{                                                                                          \
		void *result = malloc(size);                                                       \
		block = result;                                                                    \
		return result;                                                                     \
	}
ONCE(tiny, 24)
ONCE(medium, 1000)
ONCE(large, 3 << 20)
ONCE(leaked, 400)
ONCE(passed_on, 600)

/* A loop whose every round allocates a power of two, which a fixed stride would fall in with. */
static void *mix(void *unused)
{
	for (long i = 0; i < count; i++) {
		for (int j = 0; j < 44; j++)
			free(j == 22 ? medium() : tiny());
		free(block = malloc(16));
		if (i % 3000 == 2999)
			free(large());
	}
	return unused;
}

static void *fill(void *blocks)
{
	for (long i = 0; i < count; i++) {
		leaked();
		static_cast<void **>(blocks)[i] = passed_on();
	}
	return blocks;
}

/* Threads allocate, and the main thread frees part of that while others are still at work. */
static void leaks(void)
{
	pthread_t threads[4];
	for (pthread_t &thread : threads)
		pthread_create(&thread, nullptr, fill, calloc(count, sizeof(void *)));
	for (pthread_t thread : threads) {
		void *blocks;
		pthread_join(thread, &blocks);
		for (long i = 0; i < count; i++)
			free(static_cast<void **>(blocks)[i]);
		free(blocks);
	}
}

/* Blocks change hands all the time, and addresses come round again at once. */
extern "C" void *swap_blocks(void *unused)
{
	static void *slots[4096];
	unsigned seed = gettid();
	for (long i = 0; i < count; i++) {
		void **slot = &slots[rand_r(&seed) % 4096];
		void *old = __atomic_exchange_n(slot, medium(), __ATOMIC_ACQ_REL);
		free(old && i % 2 ? realloc(old, 2000) : old);
	}
	for (void *&slot : slots)
		free(__atomic_exchange_n(&slot, nullptr, __ATOMIC_ACQ_REL));
	return unused;
}

static void churn(void)
{
	pthread_t threads[4];
	for (pthread_t &thread : threads)
		pthread_create(&thread, nullptr, swap_blocks, nullptr);
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
}

SITE(in_child, block = p = malloc(100))

static void forks(void)
{
	void **blocks = static_cast<void **>(fill(calloc(count, sizeof(void *))));
	if (!fork()) {
		for (long i = 0; i < count; i++)
			free(blocks[i]);
		in_child();
		_exit(0);
	}
	wait(nullptr);
}

static volatile size_t too_much = SIZE_MAX / 4;

extern "C" __attribute__((noinline)) void failures(void)
{
	void *kept = leaked();
	errno = 0;
	if (malloc(too_much) || errno != ENOMEM || calloc(too_much, 8) ||
	    realloc(kept, too_much) || operator new(too_much, std::nothrow))
		abort();
	try {
		block = operator new(too_much);
		abort();
	} catch (const std::bad_alloc &) {
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	count = strtol(argv[2], nullptr, 10);
#define CALL(name, take, give) by_##name();
	if (!strcmp(argv[1], "forms")) {
		FORMS(CALL)
	} else if (!strcmp(argv[1], "mix")) {
		mix(nullptr);
	} else if (!strcmp(argv[1], "leaks")) {
		leaks();
	} else if (!strcmp(argv[1], "churn")) {
		churn();
	} else if (!strcmp(argv[1], "fork")) {
		forks();
	} else if (!strcmp(argv[1], "failures")) {
		for (long i = 0; i < count; i++)
			failures();
	} else if (!strcmp(argv[1], "hoard")) {
		for (long i = 0; i < count; i++)
			tiny();
	} else {
		void *work = dlsym(dlopen(argv[3], RTLD_LAZY), "work");
		reinterpret_cast<void (*)(long)>(work)(count);
	}
	return 0;
}
