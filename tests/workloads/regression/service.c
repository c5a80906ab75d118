/* service MS: score() spends that much CPU time, nearly all of it in libc and the kernel. */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static clock_t after_ms(long ms)
{
	return clock() + ms * (CLOCKS_PER_SEC / 1000);
}

__attribute__((noinline)) static void parse(void)
{
	for (clock_t end = after_ms(200); clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink = sink * 31 + 1;
}

__attribute__((noinline)) static void score(long ms)
{
	static char buffer[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);
	for (clock_t end = after_ms(ms); clock() < end;)
		for (int i = 0; i < 20; i++)
			sink += (unsigned long)read(zeros, buffer, sizeof buffer);
	close(zeros);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	parse();
	score(atol(argv[1]));
	return 0;
}
