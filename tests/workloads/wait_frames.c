/*
 * Blocks in frames whose end only the frame pointer tells, above the remains of earlier calls. It
 * waits in a system call of its own, so that no library frame restores that pointer. Each scene
 * waits in one stack; the earlier calls never wait.
 */
// build: -fno-omit-frame-pointer
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

static const struct timespec pause_time = {0, 100000000};
static volatile size_t bytes = 3000;

__attribute__((always_inline)) static inline void block(int really)
{
	long result = SYS_nanosleep;
	if (!really)
		return;
#ifdef __x86_64__
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(&pause_time), "S"(0)
			 : "rcx", "r11", "memory");
#else
	result = nanosleep(&pause_time, NULL);
#endif
	if (result)
		abort();
}

KEEP static void fixed(int really)
{
	char buffer[2000];
	USE(buffer);
	block(really);
}

KEEP static void with_array(int really)
{
	char buffer[really ? bytes : 1];
	USE(buffer);
	block(really);
}

KEEP static void with_alloca(int really)
{
	char text[32];
	snprintf(text, sizeof text, "%f", (double)bytes);
	USE(alloca(really ? 4 * bytes : 1));
	block(really);
}

KEEP static void aligned(int really)
{
	_Alignas(256) char buffer[1500];
	USE(buffer);
	block(really);
}

KEEP static void recursive(int depth)
{
	char buffer[bytes];
	USE(buffer);
	if (depth)
		recursive(depth - 1);
	block(!depth);
	USE(buffer);
}

KEEP static void by_pointer(int really)
{
	USE(alloca(bytes));
	block(really);
}

KEEP static void by_tail_call(int really)
{
	USE(alloca(bytes));
	block(really);
}

KEEP static void forward(int really)
{
	by_tail_call(really);
}

KEEP static void in_library(int really)
{
	USE(alloca(bytes));
	if (really && (syscall(SYS_nanosleep, &pause_time, 0, 0, 0, 0, 0) || usleep(100000)))
		abort();
}

/* It leaves a whole chain of frames where the function's buffer will lie. */
#define SCENE(function)                                                                            \
	KEEP static void earlier_##function(void)                                                  \
	{                                                                                          \
		char gap[600];                                                                     \
		USE(gap);                                                                          \
		function(0);                                                                       \
		USE(gap);                                                                          \
	}                                                                                          \
	KEEP static void calls_##function(void)                                                    \
	{                                                                                          \
		function(1);                                                                       \
		USE(0);                                                                            \
	}                                                                                          \
	KEEP static void scene_##function(void)                                                    \
	{                                                                                          \
		earlier_##function();                                                              \
		calls_##function();                                                                \
		USE(0);                                                                            \
	}

SCENE(fixed)
SCENE(with_array)
SCENE(with_alloca)
SCENE(aligned)
SCENE(forward)
SCENE(in_library)

KEEP static void prints(int unused)
{
	char text[400];
	snprintf(text, sizeof text, "%d %f", unused, (double)bytes);
	USE(text);
}

KEEP static void dispatch(void)
{
	static void (*volatile handlers[])(int) = {prints, by_pointer};
	for (volatile int i = 0; i < 2; i++)
		handlers[i](1);
}

KEEP static void earlier_by_pointer(int unused)
{
	char gap[600];
	USE(gap);
	by_pointer(0);
	USE(unused);
}

/* The buffer holds every frame of a direct call, made from the same call through a pointer. */
KEEP static void dispatch_twice(void)
{
	static void (*volatile handlers[])(int) = {earlier_by_pointer, by_pointer};
	for (volatile int i = 0; i < 2; i++)
		handlers[i](1);
}

int main(void)
{
	static void (*volatile pointers[])(int) = {by_pointer};
	static void (*volatile lookalikes[])(void) = {earlier_with_array, calls_with_array};
	pointers[0](1);
	scene_fixed();
	scene_with_array();
	scene_with_alloca();
	scene_aligned();
	scene_forward();
	scene_in_library();
	recursive(2);
	dispatch();
	dispatch_twice();
	/* Nothing tells these two apart. */
	for (int i = 0; i < 2; i++)
		lookalikes[i]();
	return 0;
}
