/*
 * Takes page faults in known numbers, then prints what getrusage counts for it and its children.
 *
 *   faults PAGES [threads|fork|exec|kill]
 *
 * touch_few takes PAGES faults and touch_many three times as many; read_into takes PAGES more
 * inside a system call. Each mode repeats that elsewhere.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3 };

static size_t pages, page_size;

static char *fresh_pages(size_t count)
{
	char *memory = mmap(NULL, count * page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		exit(1);
	madvise(memory, count * page_size, MADV_NOHUGEPAGE);
	return memory;
}

__attribute__((noinline)) static void touch_few(volatile char *memory, size_t size, size_t step)
{
	for (size_t at = 0; at < size; at += step)
		memory[at] = 1;
}

__attribute__((noinline)) static void touch_many(volatile char *memory, size_t size, size_t step)
{
	for (size_t at = 0; at < size; at += step)
		memory[at] = 2;
}

__attribute__((noinline)) static void read_into(char *memory, size_t size)
{
	int fd = open("/dev/zero", O_RDONLY);
	if (read(fd, memory, size) != (ssize_t)size)
		exit(1);
	close(fd);
}

__attribute__((noinline)) static void *take_faults(void *unused)
{
	size_t size = pages * page_size;
	char *memory = fresh_pages(5 * pages);
	touch_few(memory, size, page_size);
	touch_many(memory + size, 3 * size, page_size);
	read_into(memory + 4 * size, size);
	munmap(memory, 5 * size);
	return unused;
}

static long faults_of(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	pages = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	page_size = (size_t)getpagesize();
	take_faults(NULL);

	pthread_t threads[THREADS];
	int thread_count = strcmp(mode, "threads") ? 0 : THREADS;
	for (int i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, take_faults, NULL);
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	if (!strcmp(mode, "fork") && !fork())
		_exit(take_faults(NULL) != NULL);
	if (!strcmp(mode, "exec"))
		execl(argv[0], argv[0], argv[1], NULL);
	if (!strcmp(mode, "kill"))
		raise(SIGKILL);
	wait(NULL);
	printf("%ld\n", faults_of(RUSAGE_SELF) + faults_of(RUSAGE_CHILDREN));
	return 0;
}
